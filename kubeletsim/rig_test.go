package kubeletsim_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

const year = 365 * 24 * time.Hour

func kubeletsOf(c *sim.Cluster) *kubeletsim.Kubelets {
	return (*kubeletsim.Kubelets)(reflect.ValueOf(c).Elem().FieldByName("kubelets").Elem().UnsafePointer())
}

// A rig is a stepped cluster of one node, for a test about the pod "p".
type rig struct {
	*sim.Cluster
	t *testing.T
}

func newRig(t *testing.T, opts ...sim.Option) rig {
	c, err := sim.New(append(opts, sim.WithNodes(1))...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return rig{c, t}
}

// podWith returns the pod "p", with main's further fields and the rest of its spec given in YAML.
func podWith(t *testing.T, main, spec string) *corev1.Pod {
	pod := sim.Pod("p")
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+main+"}"), &pod.Spec.Containers[0]))
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec))
	return pod
}

func (r rig) must(err error) { r.t.Helper(); require.NoError(r.t, err) }

// settle returns how long it took.
func (r rig) settle() time.Duration {
	r.t.Helper()
	start := r.Clock().Now()
	r.must(r.Settle())
	return r.Clock().Now().Sub(start)
}

func (r rig) add(objects ...runtime.Object) time.Duration {
	r.t.Helper()
	r.must(r.Add(objects...))
	return r.settle()
}

func (r rig) script(behaviors ...kubeletsim.Behavior) time.Duration {
	r.t.Helper()
	r.must(r.Script(sim.Named("p"), behaviors...))
	return r.settle()
}

func (r rig) advance(d time.Duration) { r.t.Helper(); r.must(r.Advance(d)) }

func (r rig) status() corev1.PodStatus { return sim.Get[*corev1.Pod](r.Cluster, "p").Status }

func (r rig) main() corev1.ContainerStatus { return mainOf(r.Cluster, "p") }

func (r rig) events(reason string) (messages []string) {
	for _, e := range sim.List[*corev1.Event](r.Cluster) {
		if e.Reason == reason {
			messages = append(messages, e.Message)
		}
	}
	return messages
}

// requireIdle checks that another year costs not one timer.
func (r rig) requireIdle() {
	r.t.Helper()
	before := kubeletsOf(r.Cluster).Steps()
	r.advance(year)
	require.Equal(r.t, before, kubeletsOf(r.Cluster).Steps())
}
