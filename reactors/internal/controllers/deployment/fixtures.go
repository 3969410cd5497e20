package deployment

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// houseFixtures moves fixture pods that name the Deployment itself as their
// controller to its current ReplicaSet, so that they count as its replicas.
func (r *rollout) houseFixtures() {
	if r.current == nil {
		return
	}
	for _, pod := range r.Pods.ControlledBy(r.d) {
		if r.Pods.Entry(store.KeyOf(pod)).Fixture {
			pod = pod.DeepCopy()
			pod.Labels = labels.Merge(pod.Labels, r.current.Spec.Template.Labels)
			*metav1.GetControllerOfNoCopy(pod) = workload.ControllerRef(r.current)
			r.err = cmp.Or(r.err, r.Client.Update(pod))
		}
	}
}
