package runners

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// DeleteWithStorage deletes the StatefulSet, its pods, the claims of its templates (those of
// earlier members too) and their PersistentVolumes, and waits until all are gone. Of a volume that is
// retained it deletes only the object, and one that is recycled it leaves.
//
// The StatefulSet goes last, so the call can be repeated after an error. If there is none, it does nothing.
func (m *Members) DeleteWithStorage(ctx context.Context) error {
	found := false
	err := m.do(ctx, "delete", func(set *appsv1.StatefulSet) error {
		found = true
		s := &memberStorage{Members: m, set: set, claims: map[types.UID]bool{}}
		// Scaling down can delete claims, so they are noted first.
		if err := m.config.insist(ctx, s.start); err != nil {
			return err
		}
		if err := m.scale(ctx, set, 0); err != nil {
			return err
		}
		for _, stage := range []look{s.removePods, s.remove} {
			if err := m.config.clear(ctx, stage); err != nil {
				return err
			}
		}
		return deleteNamed(ctx, m.config, untyped(m.client.AppsV1().StatefulSets(m.namespace)), m.name, set)
	})
	if !found && apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// removePods does not leave them to the controller, which waits for ever on members that are not Ready.
func (s *memberStorage) removePods(ctx context.Context) (string, error) {
	r, err := s.read(ctx, s.set)
	if err != nil {
		return "", err
	}
	return r.leftOver(), s.deletePods(ctx, r)
}

func (m *Members) deletePods(ctx context.Context, r *roster) error {
	for _, ordinal := range slices.Backward(r.ordinals()) {
		if err := deleteOnce(ctx, untyped(m.client.CoreV1().Pods(m.namespace)), r.pods[ordinal]); err != nil {
			return err
		}
	}
	return nil
}

type memberStorage struct {
	*Members
	set    *appsv1.StatefulSet
	others []appsv1.StatefulSet
	claims map[types.UID]bool // all that have been seen
}

func (s *memberStorage) start(ctx context.Context) error {
	sets, err := s.client.AppsV1().StatefulSets(s.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	s.others = slices.DeleteFunc(sets.Items, func(other appsv1.StatefulSet) bool { return other.Name == s.name })
	_, err = s.listClaims(ctx)
	return err
}

func (s *memberStorage) listClaims(ctx context.Context) (claims []*corev1.PersistentVolumeClaim, err error) {
	if len(s.set.Spec.VolumeClaimTemplates) == 0 {
		return nil, nil
	}
	list, err := s.client.CoreV1().PersistentVolumeClaims(s.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if claim := &list.Items[i]; s.owns(claim) {
			claims, s.claims[claim.UID] = append(claims, claim), true
		}
	}
	return claims, nil
}

// owns goes by name, as the controller does. But the template "a" of the StatefulSet "b-c" gives the
// names that "a-b" of "c" does; then the labels that the controller copies from the selector decide.
func (s *memberStorage) owns(claim *corev1.PersistentVolumeClaim) bool {
	names := func(set appsv1.StatefulSet) bool {
		return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
			_, ok := ordinalAfter(template.Name+"-"+set.Name, claim.Name)
			return ok
		})
	}
	labelled := func(set appsv1.StatefulSet) bool {
		selector := set.Spec.Selector
		return selector != nil && len(selector.MatchLabels) > 0 && labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(claim.Labels))
	}
	return names(*s.set) && !slices.ContainsFunc(s.others, func(other appsv1.StatefulSet) bool {
		return names(other) && (labelled(other) || !labelled(*s.set))
	})
}

// remove deletes a retained volume before its claim, while it can still be traced; its finalizer holds it till then.
// Any other is left to its provisioner, or the storage behind it would leak.
func (s *memberStorage) remove(ctx context.Context) (obstacle string, err error) {
	claims, err := s.listClaims(ctx)
	if err != nil || len(s.claims) == 0 {
		return "", err
	}
	volumes, err := s.client.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range volumes.Items {
		volume := &volumes.Items[i]
		policy, ref := volume.Spec.PersistentVolumeReclaimPolicy, volume.Spec.ClaimRef
		if ref == nil || ref.UID == "" || !s.claims[ref.UID] || policy == corev1.PersistentVolumeReclaimRecycle {
			continue
		}
		obstacle = cmp.Or(obstacle, lingering(fmt.Sprintf("the volume %s (%s)", volume.Name, cmp.Or(volume.Status.Message, string(volume.Status.Phase))), volume))
		if policy != corev1.PersistentVolumeReclaimDelete {
			if err := deleteOnce(ctx, untyped(s.client.CoreV1().PersistentVolumes()), volume); err != nil {
				return obstacle, err
			}
		}
	}
	for _, claim := range slices.Backward(claims) {
		obstacle = lingering("the claim "+claim.Name, claim)
		if err := deleteOnce(ctx, untyped(s.client.CoreV1().PersistentVolumeClaims(s.namespace)), claim); err != nil {
			return obstacle, err
		}
	}
	return obstacle, nil
}
