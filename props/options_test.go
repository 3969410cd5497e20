package props

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestOptionsThatWouldMisleadAreRefused(t *testing.T) {
	nothing := func(context.Context, *Run) error { return nil }
	require.ErrorContains(t, Custom(nothing, WithNormalizer(func(*unstructured.Unstructured) bool { return true })).err, "only for props.Controller")
	require.ErrorContains(t, Custom(nothing, WithCluster(sim.WithSeed(7))).try(t, Scenario{Seed: 1}).invalid, "use props.WithSeed")
}

type gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Colour            string `json:"colour"`
}

func (g *gadget) DeepCopyObject() runtime.Object { return &gadget{g.TypeMeta, *g.DeepCopy(), g.Colour} }

func TestSchemeAndSetUpReachEachClusterAndItsFile(t *testing.T) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Gadget"}, &gadget{})
	paint := reactors.Mutating("paint", func(r *reactors.Request[*gadget]) error {
		r.Object.Colour += "ish"
		return nil
	})
	check := Custom(func(_ context.Context, r *Run) error {
		return errors.New("it is " + sim.Get[*gadget](r.Cluster, "g").Colour)
	}, WithScheme(scheme), WithSetUp(func(c *sim.Cluster) error { return c.Admit(paint) }))

	failure := check.Try(t, Scenario{Objects: []runtime.Object{&gadget{ObjectMeta: metav1.ObjectMeta{Name: "g"}, Colour: "green"}}})
	require.Contains(t, failure.Message, "it is greenish")

	path := filepath.Join(t.TempDir(), "gadget.yaml")
	require.NoError(t, failure.Scenario.Save(path))
	saved, err := ReadScenario(path)
	require.NoError(t, err)
	require.Equal(t, failure.Message, check.Try(t, saved).Message)
}

func TestPatienceLetsCodeWaitLonger(t *testing.T) {
	slow := func(ctx context.Context, client kubernetes.Interface, node string) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Hour):
		}
		_, err := drain.Node(ctx, client, node)
		return err
	}
	s := Scenario{Node: "node-1", Objects: []runtime.Object{sim.Node("node-1"), sim.Deployment("web", 1)}}
	require.Equal(t, Hung, Drain(slow).Try(t, s).Property)
	require.Nil(t, Drain(slow, WithPatience(2*time.Hour)).Try(t, s))
}
