package openshift

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// An idled Service says which Deployment to wake, and to how many replicas.
const idledTarget, idledReplicas = "idling.example.com/deployment", "idling.example.com/replicas"

// wanted gives the Service that a proxy has had traffic for, and no pod to send it to.
func wanted(e *corev1.Event) []types.NamespacedName {
	if e.Reason != "NeedPods" || e.InvolvedObject.Kind != "Service" {
		return nil
	}
	return []types.NamespacedName{{Namespace: e.Namespace, Name: e.InvolvedObject.Name}}
}

func unidle(c reactors.Client, key types.NamespacedName) error {
	service := reactors.Get[*corev1.Service](c.Handle, key.String())
	if service == nil || service.Annotations[idledTarget] == "" {
		return nil
	}
	replicas, err := strconv.ParseInt(service.Annotations[idledReplicas], 10, 32)
	if err != nil {
		return err
	}
	if d := reactors.Get[*appsv1.Deployment](c.Handle, key.Namespace+"/"+service.Annotations[idledTarget]); d != nil && *d.Spec.Replicas == 0 {
		d.Spec.Replicas = ptr.To(int32(replicas))
		if _, err := reactors.Update(c, d); err != nil {
			return err
		}
	}
	delete(service.Annotations, idledTarget)
	delete(service.Annotations, idledReplicas)
	_, err = reactors.Update(c, service)
	return err
}

func TestAnIdledServiceWakesWhenItIsWanted(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.AddController("unidler", reactors.ControllerFunc(unidle), reactors.Mapped(wanted)))
		service := sim.Service("web")
		service.Annotations = map[string]string{idledTarget: "web", idledReplicas: "2"}
		require.NoError(t, c.Add(sim.Deployment("web", 0), service))
		require.NoError(t, c.Settle())
		require.Empty(t, c.Backends("web"))

		require.NoError(t, c.Add(&corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: "traffic"}, Reason: "NeedPods",
			InvolvedObject: corev1.ObjectReference{Kind: "Service", Namespace: "default", Name: "web"},
		}))
		require.NoError(t, c.Settle())

		require.Len(t, c.Backends("web"), 2)
		require.Empty(t, sim.Get[*corev1.Service](c, "web").Annotations)
	}, sim.WithNodes(2))
}
