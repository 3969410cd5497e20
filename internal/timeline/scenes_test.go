package timeline_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	shopFile = "../../examples/manifests/shop.yaml"
	hostile  = "</script></title><img src=x onerror=alert(1)><!--<script>\u2028\"'&amp;{{data}}"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, opts ...sim.Option) *sim.Cluster {
	t.Helper()
	c, err := sim.New(append([]sim.Option{sim.WithSeed(1)}, opts...)...)
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

func pageOf(t *testing.T, timeline *sim.Timeline, title string) string {
	t.Helper()
	var page strings.Builder
	check(t, timeline.WriteHTML(&page, title))
	return page.String()
}

func shop(t *testing.T, opts ...sim.Option) *sim.Cluster {
	t.Helper()
	c := newCluster(t, opts...)
	check(t, c.LoadFiles([]string{shopFile}), c.Settle())
	return c
}

// Each node is drained, and then returns.
func rollingDrain(t *testing.T) string {
	c := shop(t, sim.WithNodes(3))
	timeline := c.Record()
	_, err := drain.Nodes(t.Context(), c.Client(), []string{"node-1", "node-2", "node-3"}, drain.WithClock(c.Clock()), drain.WithUncordon(drain.UncordonAlways))
	check(t, err, c.Settle())
	return pageOf(t, timeline, "A rolling drain of the shop")
}

// The other nodes have no room for what leaves node-1.
func stuckDrain(t *testing.T) string {
	c := shop(t, sim.WithNodes(3, sim.Capacity(corev1.ResourceCPU, "1500m")))
	timeline := c.Record()
	_, err := drain.Node(t.Context(), c.Client(), "node-1", drain.WithClock(c.Clock()), drain.WithTimeout(3*time.Minute), drain.WithUncordon(drain.UncordonNever))
	if !errors.Is(err, drain.ErrTimeout) {
		t.Fatalf("the drain gave %v, want a timeout", err)
	}
	return pageOf(t, timeline, "A stuck drain")
}

// After a start-up, one node fails and another is replaced.
func outage(t *testing.T) string {
	c := newCluster(t, sim.WithNodes(3))
	timeline := c.Record()
	check(t, c.LoadFiles([]string{shopFile}), c.Advance(time.Minute))
	check(t, c.StopKubelet("node-1"), c.Advance(2*time.Minute), c.RemoveNode("node-2"), c.Advance(time.Minute))
	check(t, c.AddNode("node-4"), c.Advance(5*time.Minute))
	return pageOf(t, timeline, "An outage")
}

// 5,000 pods under 250 budgets on 500 nodes, of which 100 are drained.
func largeDrain(t *testing.T) string {
	c := newCluster(t, sim.WithNodes(500), sim.WithoutActions())
	for i := range 250 {
		name := fmt.Sprint("app-", i)
		check(t, c.Add(sim.Deployment(name, 20), sim.Budget(name, sim.MaxUnavailable(1))))
	}
	check(t, c.Settle())
	timeline := c.Record()
	var nodes []string
	for i := range 100 {
		nodes = append(nodes, fmt.Sprint("node-", 201+i))
	}
	_, err := drain.Nodes(t.Context(), c.Client(), nodes, drain.WithClock(c.Clock()), drain.WithConcurrency(10))
	check(t, err, c.Settle())
	return pageOf(t, timeline, "100 of 500 nodes")
}

func emptyCluster(t *testing.T) string {
	return pageOf(t, newCluster(t, sim.WithNodes(0)).Record(), "")
}

// Fixtures are not validated, so they can have any name.
func hostileNames(t *testing.T) string {
	meta := metav1.ObjectMeta{Name: hostile, UID: "node"}
	node := &corev1.Node{ObjectMeta: meta}
	meta.Namespace, meta.UID = "default", "budget"
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: meta}
	meta.UID, meta.OwnerReferences = "pod", []metav1.OwnerReference{{Kind: "Job", Name: hostile, UID: "job", Controller: ptr.To(true)}}
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: hostile}, Status: corev1.PodStatus{Phase: corev1.PodRunning, Reason: "Odd", Message: hostile}}
	c := newCluster(t, sim.WithObjects(node, budget, pod))
	timeline := c.Record()
	check(t, c.Admit(reactors.Validating("guard", func(*reactors.Request[*policyv1.Eviction]) error { return errors.New(hostile) })))
	require.Error(t, evict(t, c, hostile, hostile, nil))
	return pageOf(t, timeline, hostile)
}

func evict(t *testing.T, c *sim.Cluster, caller, pod string, opts *metav1.DeleteOptions) error {
	return c.ClientFor(caller).PolicyV1().Evictions("default").Evict(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}, DeleteOptions: opts})
}

func between(t *testing.T, text, opening, closing string) string {
	t.Helper()
	_, text, opened := strings.Cut(text, opening)
	text, _, closed := strings.Cut(text, closing)
	require.True(t, opened && closed, "there is no %s…%s", opening, closing)
	return text
}
