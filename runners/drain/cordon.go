package drain

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

const (
	// cordonMark is the annotation that is written together with a cordon, so that a later
	// run knows it for its own. It goes when the drain succeeds or undoes the cordon.
	cordonMark   = "drain.fakecluster/cordoned-by"
	fieldManager = "fakecluster-drain"
	// releaseTimeout bounds the attempts to give up a cordon.
	releaseTimeout = 30 * time.Second
	mostUnmarkings = 8
)

func (d *drain) getNode(ctx context.Context) (*corev1.Node, error) {
	return call(ctx, d, func(ctx context.Context) (*corev1.Node, error) {
		return d.client.CoreV1().Nodes().Get(ctx, d.summary.Node, metav1.GetOptions{})
	})
}

// ownsCordon does not go by the mark alone, which outlives "kubectl uncordon": the
// managed fields show if someone has cordoned the node since.
func (d *drain) ownsCordon(node *corev1.Node) bool {
	mark := node.Annotations[cordonMark]
	return node.Spec.Unschedulable && (mark == d.cordonOwner || mark == "" && d.unmarkings > 0) &&
		!slices.ContainsFunc(node.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			var fields struct {
				Spec struct {
					Unschedulable *struct{} `json:"f:unschedulable"`
				} `json:"f:spec"`
			}
			if entry.Manager == fieldManager || entry.FieldsV1 == nil {
				return false
			}
			raw, err := entry.FieldsV1.MarshalJSON()
			return err == nil && json.Unmarshal(raw, &fields) == nil && fields.Spec.Unschedulable != nil
		})
}

// patchNode sets or removes the mark and, if unschedulable is not nil, the cordon. Given
// a version, it fails if the node has changed since.
func (d *drain) patchNode(ctx context.Context, version string, mark *string, unschedulable *bool) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Unschedulable *bool `json:"unschedulable,omitempty"`
		} `json:"spec,omitzero"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = version, map[string]*string{cordonMark: mark}
	patch.Spec.Unschedulable = unschedulable
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = call(ctx, d, func(ctx context.Context) (*corev1.Node, error) {
		return d.client.CoreV1().Nodes().Patch(ctx, d.summary.Node, types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
	})
	return err
}

// cordon cordons the node unless it is. A node that has changed meanwhile is read again
// at once, since on a busy one a fresh survey would only invite the next conflict.
func (d *drain) cordon(ctx context.Context, node *corev1.Node) (err error) {
	for try := 1; !node.Spec.Unschedulable; try++ {
		d.mayHaveCordoned = true
		if err = d.patchNode(ctx, node.ResourceVersion, &d.cordonOwner, ptr.To(true)); err == nil {
			d.summary.Cordoned = true
			d.logger.InfoContext(ctx, "cordoned", "node", node.Name)
			return nil
		}
		if !apierrors.IsConflict(err) || try == patience {
			return err
		}
		if node, err = d.getNode(ctx); err != nil {
			return err
		}
	}
	d.summary.Cordoned = d.ownsCordon(node)
	return nil
}

// keepCordoned reads the node, and cordons it again if someone has undone that. A node
// that has been deleted reads as empty: its pods are still awaited.
func (d *drain) keepCordoned(ctx context.Context) (*corev1.Node, error) {
	node, err := d.getNode(ctx)
	switch {
	case err != nil:
	case !node.Spec.Unschedulable:
		d.emptySince, d.unmarkings = time.Time{}, 0
		for _, c := range d.chases {
			c.rounds = 0
		}
		err = d.cordon(ctx, node)
	case d.unmarkings > 0 && d.emptySince.IsZero() && d.ownsCordon(node): // a pod came at the last moment
		if err = d.patchNode(ctx, node.ResourceVersion, &d.cordonOwner, nil); err == nil {
			d.unmarkings = 0
		}
	default:
		d.summary.Cordoned = d.ownsCordon(node)
	}
	if apierrors.IsNotFound(err) {
		node, err = &corev1.Node{}, nil
	}
	d.newcomers = d.newcomers && err != nil
	return node, err
}

// unmark removes the mark from a drained node, unless a hook or an uncordon is yet to come.
// That is not worth failing for.
func (d *drain) unmark(ctx context.Context, node *corev1.Node) error {
	if d.afterDrain != nil || d.uncordon == UncordonAlways || node.Annotations[cordonMark] != d.cordonOwner {
		return nil
	}
	d.unmarkings++
	err := d.patchNode(ctx, "", nil, nil)
	if passing(ctx, err) != nil && d.unmarkings < mostUnmarkings && !d.outOfTime() {
		return err
	}
	if err != nil {
		d.warnOfMark(err)
	}
	return nil
}

func (d *drain) warnOfMark(err error) {
	d.logger.Warn("could not remove the annotation "+cordonMark, "node", d.summary.Node, "error", err)
}

// release tries once to undo the cordon, or to remove the mark from one that is to stay.
func (d *drain) release(ctx context.Context) {
	var err error
	switch {
	case d.planOnly || !d.mayHaveCordoned:
	case d.wantsUncordon():
		err = d.undoCordon(ctx)
	case d.summary.Err == nil && d.summary.Cordoned && d.afterDrain != nil:
		err = d.patchNode(ctx, "", nil, nil)
	}
	switch {
	case err == nil || apierrors.IsNotFound(err):
		d.phase = ended
	case !polling.Transient(err) || d.outOfTime() || ctx.Err() != nil:
		d.abandonRelease(err)
	default:
		d.failures = 0 // time is short, so the back-off does not grow
		d.pause(ctx, err)
	}
}

func (d *drain) wantsUncordon() bool {
	return d.uncordon == UncordonAlways || d.uncordon == UncordonOnFailure && d.summary.Err != nil
}

func (d *drain) undoCordon(ctx context.Context) error {
	node, err := d.getNode(ctx)
	if err != nil {
		return err
	}
	if d.ownsCordon(node) {
		d.summary.Cordoned = true
		if err := d.patchNode(ctx, node.ResourceVersion, nil, ptr.To(false)); err != nil {
			return err
		}
		d.logger.InfoContext(ctx, "uncordoned", "node", node.Name)
	} else if node.Spec.Unschedulable {
		return nil
	}
	d.summary.Uncordoned = d.summary.Cordoned
	return nil
}

// abandonRelease ends the drain. A mark that stays behind does not make it a failure.
func (d *drain) abandonRelease(err error) {
	d.phase = ended
	switch {
	case !d.wantsUncordon():
		d.warnOfMark(err)
	case d.summary.Err == nil:
		d.summary.Err = fmt.Errorf("drain %s: it is drained, but may still be cordoned: %w", d.summary.Node, err)
	default:
		d.summary.Err = fmt.Errorf("%w\n  the node may still be cordoned: %w", d.summary.Err, err)
	}
}
