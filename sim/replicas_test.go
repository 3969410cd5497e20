package sim_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// A ReplicaSet makes a pod like its last, unless a mutating hook might tell them apart. So
// a hook that changes nothing shows what each pod would be if it were made from the template.
func TestAReplicaIsAdmittedAsIfItWereTheFirst(t *testing.T) {
	web := sim.ReplicaSet("web", 3)
	spec := &web.Spec.Template.Spec
	spec.InitContainers = []corev1.Container{{Name: "first", Image: "first:1"}}
	spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: &metav1.LabelSelector{}, MatchLabelKeys: []string{"app"},
	}}
	patch := func(c *sim.Cluster, template string) error {
		_, err := c.Client().AppsV1().ReplicaSets("default").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"template":`+template+`}}`), metav1.PatchOptions{})
		return err
	}
	for name, change := range map[string]func(*sim.Cluster) error{
		"nothing":  func(*sim.Cluster) error { return nil },
		"template": func(c *sim.Cluster) error { return patch(c, `{"metadata":{"annotations":{"a":"b"}}}`) },
		"gates":    func(c *sim.Cluster) error { return patch(c, `{"spec":{"schedulingGates":[{"name":"wait"}]}}`) },
		"priority": func(c *sim.Cluster) error {
			return c.Add(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "usual"}, Value: 5, GlobalDefault: true})
		},
		"limits": func(c *sim.Cluster) error {
			return c.Add(&corev1.LimitRange{ObjectMeta: named("limits"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
				{Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}},
			}}})
		},
		"quota": func(c *sim.Cluster) error {
			return c.Add(&corev1.ResourceQuota{ObjectMeta: named("few"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("2")}}})
		},
		"account": func(c *sim.Cluster) error {
			_, err := c.Client().CoreV1().ServiceAccounts("default").Patch(t.Context(), "default", types.MergePatchType, []byte(`{"automountServiceAccountToken":false}`), metav1.PatchOptions{})
			return err
		},
		"hook": func(c *sim.Cluster) error {
			return c.Admit(reactors.Mutating("label", func(r *podRequest) error {
				if r.Object != nil {
					r.Object.Labels["seen"] = "yes"
				}
				return nil
			}))
		},
	} {
		type outcome struct {
			Pods   []corev1.Pod
			Set    *appsv1.ReplicaSet
			Events []*corev1.Event
		}
		run := func(hooks ...reactors.Hook) outcome {
			c := stepped(t, sim.WithNodes(2), sim.WithSeed(1))
			require.NoError(t, c.Admit(hooks...))
			require.NoError(t, c.Add(web))
			require.NoError(t, c.Settle())
			require.NoError(t, change(c))
			for range 2 {
				for _, pod := range c.Pods()[:2] {
					require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
				}
				require.NoError(t, c.Settle())
				require.NoError(t, c.Advance(time.Minute))
			}
			return outcome{c.Pods(), sim.Get[*appsv1.ReplicaSet](c, "web"), sim.List[*corev1.Event](c)}
		}
		want := run(reactors.Mutating("nothing", func(*podRequest) error { return nil }))
		if got := run(); !reflect.DeepEqual(want, got) {
			t.Errorf("after a change of %s:\n%s", name, cmp.Diff(want, got))
		}
	}
}
