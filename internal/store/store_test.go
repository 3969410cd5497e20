package store

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/internal/trace"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func drawPod(t *rapid.T) *corev1.Pod {
	pick := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "field") }
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: pick("a", "b"), Name: pick("p", "q", "r"), Labels: map[string]string{pick("app", "tier"): pick("x", "y"), pick("app", "zone"): pick("x", "y")},
		OwnerReferences: []metav1.OwnerReference{{UID: types.UID(pick("1", "2"))}, {UID: types.UID(pick("1", "3"))}},
	}}
	pod.Spec.NodeName = pick("", "n", "m")
	return pod
}

// TestIndexesAgreeWithAScan writes at random, now and then in a batch that is undone.
func TestIndexesAgreeWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New(kinds.NewCatalog(), func() time.Time { return time.Time{} }, trace.New())
		pods, model, heard := ViewOf[*corev1.Pod](s), map[Key]*corev1.Pod{}, uint64(0)
		pods.Subscribe(func(Change) { heard++ })
		for range rapid.IntRange(1, 10).Draw(t, "batches") {
			next := maps.Clone(model)
			err := s.Atomically(func() error {
				for range rapid.IntRange(1, 6).Draw(t, "writes") {
					pod := drawPod(t)
					if entry := pods.Entry(KeyOf(pod)); entry != nil && rapid.Bool().Draw(t, "remove") {
						pods.Remove(entry, trace.Cause{})
						delete(next, KeyOf(pod))
					} else {
						pods.Put(pod, trace.Cause{})
						next[KeyOf(pod)] = pod
					}
				}
				return rapid.SampledFrom([]error{nil, nil, errors.ErrUnsupported}).Draw(t, "outcome")
			})
			if err == nil {
				model = next
			}
			require.Equal(t, s.Revision(), heard, "subscribers hear of committed writes only")
			require.Len(t, model, s.Len())
			checkQueries(t, pods, model)
		}
	})
}

func checkQueries(t *rapid.T, pods View[*corev1.Pod], model map[Key]*corev1.Pod) {
	scan := func(keep func(*corev1.Pod) bool) []*corev1.Pod {
		return Sort(slices.DeleteFunc(slices.AppendSeq([]*corev1.Pod{}, maps.Values(model)), func(pod *corev1.Pod) bool { return !keep(pod) }))
	}
	for _, text := range []string{"", "app=x", "app in (x,y)", "app=x,zone=y", "app!=x"} {
		selector, err := labels.Parse(text)
		require.NoError(t, err)
		for _, q := range []Query{{Labels: selector}, {Labels: selector, Namespace: "a"}, {Labels: selector, Node: "n"}} {
			require.Equal(t, scan(func(pod *corev1.Pod) bool {
				return selector.Matches(labels.Set(pod.Labels)) && (q.Namespace == "" || pod.Namespace == q.Namespace) && (q.Node == "" || pod.Spec.NodeName == q.Node)
			}), Sort(pods.List(q)), "%+v", q)
		}
	}
	require.Len(t, pods.store.Dependents("1"), len(scan(func(pod *corev1.Pod) bool {
		return pod.OwnerReferences[0].UID == "1" || pod.OwnerReferences[1].UID == "1"
	})))
}
