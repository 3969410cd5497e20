package reactors_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func TestControllersOutlastHooksThatChangeAndRefuseTheirWrites(t *testing.T) {
	for _, operation := range []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			refusing, refusals := false, 0
			require.NoError(t, c.Admit(reactors.Mutating("stamp", func(r *reactors.Request[*unstructured.Unstructured]) error {
				if refusing && r.Operation == operation && r.Actor != "user" {
					refusals++
					return errors.New("not now")
				}
				if r.Object != nil {
					r.Object.SetLabels(labels.Merge(r.Object.GetLabels(), labels.Set{"stamped": "yes"}))
				}
				return nil
			})))
			require.NoError(t, c.Add(sim.Deployment("web", 40), sim.Deployment("old", 1), sim.DaemonSet("agent")))
			require.NoError(t, c.Settle())
			require.Len(t, c.Pods(sim.Ready, sim.Labeled("stamped", "yes")), 43)

			refusing = true
			apps, ctx := c.Client().AppsV1(), t.Context()
			_, err := apps.Deployments("default").Patch(ctx, "web", types.MergePatchType, []byte(`{"spec":{"replicas":39}}`), metav1.PatchOptions{})
			require.NoError(t, err)
			_, err = apps.DaemonSets("default").Patch(ctx, "agent", types.JSONPatchType,
				[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"new"}]`), metav1.PatchOptions{})
			require.NoError(t, err)
			require.NoError(t, apps.Deployments("default").Delete(ctx, "old", metav1.DeleteOptions{}))
			require.NoError(t, c.Add(sim.Deployment("new", 1)))
			require.NoError(t, c.Advance(24*time.Hour))
			require.Positive(t, refusals, operation)

			refusing = false
			require.NoError(t, c.Advance(time.Hour))
			require.Len(t, c.Pods(), 42, operation)
			require.Len(t, c.Pods(sim.Ready, sim.Image("new")), 2, operation)
			require.Len(t, sim.List[*appsv1.ReplicaSet](c), 2, operation)
			for _, event := range sim.List[*corev1.Event](c) {
				require.NotEqual(t, "Created pod: ", event.Message)
			}
		}, sim.WithNodes(2))
	}
}
