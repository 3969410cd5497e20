package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// Orphan reports whether a pod is free to be adopted by an owner that takes finished ones too.
func Orphan(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(pod) == nil
}

// ClaimMembers is Claim for an owner whose pods each have a place, which a finished pod holds
// too. It adopts only the pods that have one, and releases those that do not, unless they are fixtures.
func (c *Controller) ClaimMembers(owner kinds.Object, selector labels.Selector, placed func(*corev1.Pod) bool) (members []*corev1.Pod, err error) {
	releases := func(pod *corev1.Pod) bool {
		return !selector.Matches(labels.Set(pod.Labels)) || !placed(pod) && !c.IsFixture(pod)
	}
	members, err = claim(c.Client, c.Pods, owner, selector, releases, func(pod *corev1.Pod) bool { return Orphan(pod) && placed(pod) })
	return slices.DeleteFunc(members, func(pod *corev1.Pod) bool { return !placed(pod) }), err
}

// IsFixture reports whether a stored pod came in past the API's rules.
func (c *Controller) IsFixture(pod *corev1.Pod) bool {
	entry := c.Pods.Entry(store.KeyOf(pod))
	return entry != nil && entry.Fixture
}
