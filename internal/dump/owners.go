package dump

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	hashLabel          = appsv1.DefaultDeploymentUniqueLabelKey
	revisionAnnotation = "deployment.kubernetes.io/revision"
)

// replicaSets rebuilds the missing ReplicaSets of dumped pods: those of a Deployment that is there, or all.
func (g *Gaps) replicaSets(all bool) {
	orphans := map[store.Key][]*corev1.Pod{}
	for _, obj := range g.objects {
		pod, ok := obj.(*corev1.Pod)
		if ref := metav1.GetControllerOfNoCopy(obj); ok && Has(pod) && podstate.Active(pod) && ref != nil && ref.Kind == "ReplicaSet" && ref.APIVersion == "apps/v1" {
			if _, ok := get[*appsv1.ReplicaSet](g, pod.Namespace, ref.Name); !ok && ref.Name != "" {
				key := store.Key{Namespace: pod.Namespace, Name: ref.Name}
				orphans[key] = append(orphans[key], pod)
			}
		}
	}
	var deployments []*appsv1.Deployment
	families := map[*appsv1.Deployment][]*appsv1.ReplicaSet{}
	for _, key := range slices.SortedFunc(maps.Keys(orphans), store.Key.Compare) {
		rs := replicaSetOf(orphans[key])
		name, hashed := strings.CutSuffix(rs.Name, "-"+rs.Labels[hashLabel])
		switch d, ok := get[*appsv1.Deployment](g, rs.Namespace, name); {
		case ok && hashed && Has(d) && d.Spec.Selector != nil:
			if families[d] = append(families[d], rs); len(families[d]) == 1 {
				deployments = append(deployments, d)
			}
		case all && len(rs.Labels) > 0:
			g.add(rs)
		}
	}
	for _, d := range deployments {
		adopt(d, families[d])
		for _, rs := range families[d] {
			g.add(rs)
		}
	}
}

// replicaSetOf returns a ReplicaSet that has exactly these pods, and would make more like them.
func replicaSetOf(pods []*corev1.Pod) *appsv1.ReplicaSet {
	oldest := slices.MinFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }).DeepCopy()
	ref, count, ready := metav1.GetControllerOfNoCopy(oldest), int32(len(pods)), int32(0)
	for _, pod := range pods {
		maps.DeleteFunc(oldest.Labels, func(key, value string) bool { return !labels.Set(pod.Labels).Has(key) || pod.Labels[key] != value })
		if podstate.Ready(pod) {
			ready++
		}
	}
	spec := oldest.Spec
	spec.NodeName, spec.Priority, spec.PreemptionPolicy, spec.EphemeralContainers = "", nil, nil, nil
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: oldest.Namespace, Name: ref.Name, UID: ref.UID, Generation: 1, CreationTimestamp: oldest.CreationTimestamp, Labels: oldest.Labels,
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &count, Selector: &metav1.LabelSelector{MatchLabels: maps.Clone(oldest.Labels)},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(oldest.Labels)}, Spec: spec},
		},
		Status: appsv1.ReplicaSetStatus{Replicas: count, FullyLabeledReplicas: count, ReadyReplicas: ready, AvailableReplicas: ready, ObservedGeneration: 1},
	}
}

// adopt makes the sets the Deployment's, and gives its template to the one that its status names, or else to the newest.
func adopt(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) {
	current := slices.MaxFunc(sets, func(a, b *appsv1.ReplicaSet) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, c := range d.Status.Conditions {
		if _, name, ok := strings.Cut(c.Message, `ReplicaSet "`); ok && c.Type == appsv1.DeploymentProgressing {
			name, _, _ = strings.Cut(name, `"`)
			if i := slices.IndexFunc(sets, func(rs *appsv1.ReplicaSet) bool { return rs.Name == name }); i >= 0 {
				current = sets[i]
			} else {
				current = nil
			}
		}
	}
	for _, rs := range sets {
		rs.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(d, kinds.ForObject(d).GroupVersionKind())}
		rs.Spec.MinReadySeconds = d.Spec.MinReadySeconds
	}
	if current == nil {
		return
	}
	hash := labels.Set{hashLabel: current.Labels[hashLabel]}
	current.Spec.Template, current.Spec.Selector = *d.Spec.Template.DeepCopy(), d.Spec.Selector.DeepCopy()
	current.Spec.Template.Labels, current.Spec.Selector.MatchLabels = labels.Merge(d.Spec.Template.Labels, hash), labels.Merge(d.Spec.Selector.MatchLabels, hash)
	current.Labels = maps.Clone(current.Spec.Template.Labels)
	if revision := d.Annotations[revisionAnnotation]; revision != "" {
		current.Annotations = map[string]string{revisionAnnotation: revision}
	}
	if len(sets) == 1 && d.Status.UpdatedReplicas == d.Status.Replicas {
		current.Spec.Replicas = ptr.To(ptr.Deref(d.Spec.Replicas, 1))
	}
}

// whyUnreplaced says why nothing here would replace a stored pod that has a controller, or returns "".
func whyUnreplaced(s *store.Store, pod *corev1.Pod) string {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || ref.Kind == "Node" || podstate.Finished(pod) {
		return ""
	}
	switch resource := s.Kinds.ForOwner(ref); {
	case resource == nil || resource.Definition != nil:
		return fmt.Sprintf("the controller of a %s is not simulated", ref.Kind)
	case pod.DeletionTimestamp == nil:
		if owner, _ := s.Owner(pod, ref); owner == nil {
			return fmt.Sprintf("the %s is not in the dump", ref.Kind)
		}
	}
	return ""
}
