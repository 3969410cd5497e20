package scheduler

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func testNode(name string, cpus int64, taints ...corev1.Taint) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			"cpu": *resource.NewQuantity(cpus, resource.DecimalSI), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110"),
		}},
	}
}

func testShape(milliCPU int64) *shape {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{
		Requests: corev1.ResourceList{"cpu": *resource.NewMilliQuantity(milliCPU, resource.DecimalSI)},
	}}}}}
	d := demandOf(pod)
	return newShape(pod, d, string(appendShapeKey(nil, pod, d)))
}

func testCache() *nodeCache { return newNodeCache(loop.New(time.Unix(0, 0), 1).Rand("ties")) }

func TestKeptRankingPicksWhatAScanWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cache, nodes := testCache(), map[string]*corev1.Node{}
		type binding struct {
			node   string
			demand *demand
		}
		var bound []binding
		var kept rankings
		for range 60 {
			name := fmt.Sprint("n", rapid.IntRange(0, 5).Draw(t, "node"))
			switch old, step := nodes[name], rapid.IntRange(0, 7).Draw(t, "step"); {
			case step == 0 && old != nil:
				cache.setNode(old, nil)
				delete(nodes, name)
			case step == 1 && len(bound) > 0:
				cache.addDemand(bound[0].node, bound[0].demand, -1)
				bound = bound[1:]
			case step <= 2:
				effect := rapid.SampledFrom([]corev1.TaintEffect{"", "NoSchedule", "PreferNoSchedule"}).Draw(t, "effect")
				nodes[name] = testNode(name, rapid.Int64Range(1, 4).Draw(t, "cpus"), corev1.Taint{Key: "k", Effect: effect})
				cache.setNode(old, nodes[name])
			default:
				pod := testShape(rapid.Int64Range(1, 4).Draw(t, "size") * 300)
				scan := newRanking(pod)
				for _, node := range cache.byName {
					scan.evaluate(node.slot, node)
				}
				best := kept.current(pod, cache).best()
				require.Same(t, scan.best(), best)
				if best != nil {
					cache.addDemand(best.name, pod.demand, +1)
					bound = append(bound, binding{best.name, pod.demand})
				}
			}
		}
	})
}

func TestBindingsCostARankingNothingUntilItNeedsTheirNodes(t *testing.T) {
	cache, small, other := testCache(), testShape(100), testShape(200)
	for i := range 1000 {
		cache.setNode(nil, testNode(fmt.Sprint("n", i), 4))
	}
	var kept rankings
	r := kept.current(small, cache)
	for i := range 500 {
		cache.addDemand(fmt.Sprint("n", i), other.demand, +1)
	}

	require.Zero(t, kept.current(small, cache).best().used.requests.Pods)

	stale := slices.DeleteFunc(slices.Clone(r.placements), func(p *placement) bool { return p.edition == p.node.edition })
	require.Greater(t, len(stale), 480)
}
