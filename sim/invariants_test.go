package sim_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func atMostOnePod() sim.Invariant {
	return sim.Always("at-most-one-pod", func(w sim.Write[*corev1.Pod]) error {
		if n := len(reactors.List[*corev1.Pod](w.Handle)); w.Old == nil && n > 1 {
			return fmt.Errorf("there are %d", n)
		}
		return nil
	})
}

func ExampleAlways() {
	pinned := sim.Always("images-are-pinned", func(w sim.Write[*corev1.Pod]) error {
		if w.Old == nil && w.New.Spec.Containers[0].Image == "nginx:latest" {
			return errors.New("its image is nginx:latest")
		}
		return nil
	})
	c, _ := sim.New(sim.WithNodes(1), sim.WithInvariants(pinned))
	defer c.Close()
	_ = c.Add(sim.Pod("web", sim.Image("nginx:latest")))
	fmt.Println(c.Violations()[0])
	// Output: 00:00:00.000 images-are-pinned: Pod default/web: its image is nginx:latest
}

func enforcing(t *testing.T, invariants ...sim.Invariant) *sim.Cluster {
	c, err := sim.New(sim.WithNodes(1), sim.WithInvariants(invariants...))
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestAlwaysSeesCopiesOfEveryWrite(t *testing.T) {
	var seen []string
	c := enforcing(t, sim.Always("spy", func(w sim.Write[*corev1.Pod]) error {
		seen = append(seen, fmt.Sprint(w.Actor, " ", w.Verb, "/", w.Subresource, " ", w.Old != nil, " ", w.New != nil))
		if w.New != nil {
			w.New.Labels["app"] = "changed"
		}
		return nil
	}))
	require.NoError(t, c.Add(sim.Pod("a")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Labeled("app", "a")), 1)
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", *metav1.NewDeleteOptions(0)))

	require.Equal(t, []string{"user create/ false true", "default-scheduler create/binding true true", "kubelet update/status true true"}, seen[:3])
	require.Equal(t, "user delete/ true false", seen[len(seen)-1])
	require.Empty(t, c.Violations())
}

func TestViolationsAreBoundedPerClusterAndOutliveIt(t *testing.T) {
	invariant := atMostOnePod()
	c, other := enforcing(t, invariant), enforcing(t, invariant)
	for i := range 150 {
		require.NoError(t, c.Add(sim.Pod(fmt.Sprint("p", i))))
	}
	require.Contains(t, c.Diagnosis(), "at-most-one-pod: Pod default/p1: there are 2")
	c.Close()

	violations := c.Violations()
	require.Len(t, violations, 100)
	require.Equal(t, "00:00:00.000 user create Pod default/p1: Pending", violations[0].Write.String())
	require.Len(t, violations[0].History, 1)
	require.Empty(t, other.Violations())
}

func TestInvariantsDoNotHearOfAnUndoneBatch(t *testing.T) {
	c := enforcing(t, atMostOnePod())
	require.Error(t, c.Add(sim.Pod("a"), sim.Pod("b"), sim.Pod("Not Valid")))
	require.Empty(t, c.Violations())
	require.NoError(t, c.Add(sim.Pod("a"), sim.Pod("b")))
	require.Len(t, c.Violations(), 2)
}

func TestAnInvariantThatMisbehavesIsViolated(t *testing.T) {
	c := enforcing(t)
	require.NoError(t, c.Enforce(
		sim.Always("panics", func(sim.Write[*corev1.Pod]) error { panic("oops") }),
		sim.Always("calls", func(sim.Write[*corev1.Pod]) error {
			_, _ = c.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
			return nil
		}),
	))
	require.NoError(t, c.Add(sim.Pod("a")))

	violations := c.Violations()
	require.Len(t, violations, 2)
	require.Contains(t, violations[0].Message, "panicked: oops")
	require.Contains(t, violations[1].Message, "use the hook's Handle")
}

func TestAnInvariantOfEveryKindMayReadWhatIsMadeOnDemand(t *testing.T) {
	seen := map[string]bool{}
	c := enforcing(t, sim.Always("reads", func(w sim.Write[*unstructured.Unstructured]) error {
		if w.New != nil {
			seen[w.New.GetKind()] = true
		}
		reactors.List[*coordinationv1.Lease](w.Handle)
		reactors.List[*corev1.Event](w.Handle)
		return nil
	}))
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Violations())
	require.True(t, seen["Deployment"] && seen["ReplicaSet"] && seen["Pod"], seen)
}

func TestInvariantsThatMakeNoSense(t *testing.T) {
	type unknown struct{ corev1.Pod }
	for want, invariant := range map[string]sim.Invariant{
		"has no name":      {},
		"function is nil":  sim.Always[*corev1.Pod]("nil", nil),
		"sim.WithScheme g": sim.Always("unknown", func(sim.Write[*unknown]) error { return nil }),
	} {
		_, err := sim.New(sim.WithInvariants(invariant))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, enforcing(t).Enforce(invariant), want)
	}
}
