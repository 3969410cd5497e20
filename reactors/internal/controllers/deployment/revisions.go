package deployment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	historyAnnotation  = "deployment.kubernetes.io/revision-history"
	desiredAnnotation  = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation      = "deployment.kubernetes.io/max-replicas"
	hashLabel          = appsv1.DefaultDeploymentUniqueLabelKey
)

var notInherited = []string{corev1.LastAppliedConfigAnnotation, revisionAnnotation, historyAnnotation, desiredAnnotation, maxAnnotation, appsv1.DeprecatedRollbackTo}

// inherited reports whether an annotation passes between a Deployment and its ReplicaSets.
func inherited(key string) bool { return !slices.Contains(notInherited, key) }

func inherit(into, from map[string]string) {
	for key, value := range from {
		if inherited(key) {
			into[key] = value
		}
	}
}

func revisionOf(rs *appsv1.ReplicaSet) int {
	revision, _ := strconv.Atoi(rs.Annotations[revisionAnnotation])
	return revision
}

// A templatePair identifies two stored templates by their first containers, which
// the versions of an object share for as long as its spec is unchanged.
type templatePair [2]*corev1.Container

// hasTemplate remembers each Deployment's last match, since most syncs follow a status write.
func (c *controller) hasTemplate(rs *appsv1.ReplicaSet, d *appsv1.Deployment) bool {
	if len(rs.Spec.Template.Spec.Containers) == 0 {
		return false
	}
	key, pair := store.KeyOf(d), templatePair{&rs.Spec.Template.Spec.Containers[0], &d.Spec.Template.Spec.Containers[0]}
	// The image tells most old ReplicaSets apart at once.
	if pair[0].Image != pair[1].Image || c.matched[key] != pair && !sameTemplate(&rs.Spec.Template, &d.Spec.Template) {
		return false
	}
	c.matched[key] = pair
	return true
}

func sameTemplate(a, b *corev1.PodTemplateSpec) bool {
	unhashed := func(t corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		t.Labels = maps.Clone(t.Labels)
		delete(t.Labels, hashLabel)
		return &t
	}
	return kinds.Equal(unhashed(*a), unhashed(*b))
}

// currentAnnotations returns what the current ReplicaSet should have, given what
// it has: the Deployment's own, and a revision later than every other. If nothing is missing, that is existing itself.
func (r *rollout) currentAnnotations(existing map[string]string) map[string]string {
	annotations, copied := existing, false
	set := func(key, value string) {
		if old, ok := annotations[key]; ok && old == value {
			return
		}
		if !copied {
			annotations, copied = labels.Merge(existing, nil), true
		}
		annotations[key] = value
	}
	for key, value := range r.d.Annotations {
		if inherited(key) {
			set(key, value)
		}
	}
	next := 1
	for _, rs := range r.old {
		next = max(next, revisionOf(rs)+1)
	}
	if own, _ := strconv.Atoi(existing[revisionAnnotation]); own < next {
		set(revisionAnnotation, strconv.Itoa(next))
		if own > 0 {
			set(historyAnnotation, extendHistory(existing[historyAnnotation], own))
		}
	}
	return annotations
}

// extendHistory adds a revision to a list, and drops the earliest ones to keep it short.
func extendHistory(history string, revision int) string {
	const longest = 2000
	if history != "" {
		history += ","
	}
	for history += strconv.Itoa(revision); len(history) > longest; {
		_, history, _ = strings.Cut(history, ",")
	}
	return history
}

// refreshCurrent brings an existing current ReplicaSet up to date, as after a rollback.
func (r *rollout) refreshCurrent() {
	if r.current == nil {
		return
	}
	annotations := r.currentAnnotations(r.current.Annotations)
	if !store.SameLabels(annotations, r.current.Annotations) || r.current.Spec.MinReadySeconds != r.d.Spec.MinReadySeconds {
		r.update(r.current, func(rs *appsv1.ReplicaSet) {
			rs.Annotations, rs.Spec.MinReadySeconds = maps.Clone(annotations), r.d.Spec.MinReadySeconds
		})
	}
	r.noteRevision()
	if r.condition(appsv1.DeploymentProgressing) == nil {
		r.setProgressing(corev1.ConditionTrue, "FoundNewReplicaSet", fmt.Sprintf("Found new replica set %q", r.current.Name))
	}
}

func (r *rollout) noteRevision() {
	if revision := r.current.Annotations[revisionAnnotation]; r.d.Annotations[revisionAnnotation] != revision {
		r.d.Annotations = labels.Merge(r.d.Annotations, labels.Set{revisionAnnotation: revision})
	}
}

func (r *rollout) createCurrent(replicas int32) {
	const longestName = 253
	d := r.d
	hash := workload.Hash(&d.Spec.Template, d.Status.CollisionCount)
	rs := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: d.Name[:min(len(d.Name), longestName-len(hash)-1)] + "-" + hash, Namespace: d.Namespace,
			Labels: labels.Merge(d.Spec.Template.Labels, labels.Set{hashLabel: hash}), Annotations: r.currentAnnotations(nil),
			OwnerReferences: []metav1.OwnerReference{workload.ControllerRef(d)},
		},
		Spec: appsv1.ReplicaSetSpec{MinReadySeconds: d.Spec.MinReadySeconds, Selector: d.Spec.Selector.DeepCopy(), Template: *d.Spec.Template.DeepCopy()},
	}
	rs.Spec.Template.Labels = maps.Clone(rs.Labels)
	rs.Spec.Selector.MatchLabels = labels.Merge(rs.Spec.Selector.MatchLabels, labels.Set{hashLabel: hash})
	r.setSize(rs, replicas)

	switch err := r.Client.Create(rs); {
	case apierrors.IsAlreadyExists(err):
		d.Status.CollisionCount = ptr.To(ptr.Deref(d.Status.CollisionCount, 0) + 1)
		r.err = err
		r.Queue.Add(store.KeyOf(d))
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		r.err = err
	case err != nil:
		r.err = err
		message := fmt.Sprintf("Failed to create new replica set %q: %v", rs.Name, err)
		r.setProgressing(corev1.ConditionFalse, "ReplicaSetCreateError", message)
		r.Client.Warning(d, "ReplicaSetCreateError", message)
	default:
		r.current = rs
		r.noteRevision()
		r.noteScaling(rs, 0, replicas)
		r.setProgressing(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", rs.Name))
	}
	r.writeStatus()
}

// trimHistory deletes the earliest revisions beyond the limit, once they are empty.
func (r *rollout) trimHistory() {
	history := slices.DeleteFunc(slices.Clone(r.old), func(rs *appsv1.ReplicaSet) bool { return rs.DeletionTimestamp != nil })
	slices.SortStableFunc(history, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	for _, rs := range history[:max(0, len(history)-int(*r.d.Spec.RevisionHistoryLimit))] {
		if *rs.Spec.Replicas == 0 && rs.Status.Replicas == 0 && rs.Status.ObservedGeneration >= rs.Generation {
			r.err = cmp.Or(r.err, r.Client.Delete(rs, metav1.DeleteOptions{}))
		}
	}
}
