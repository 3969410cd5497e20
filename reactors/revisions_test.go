package reactors_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// These tests cover, for both controllers that keep revisions, what a real cluster cannot record.

func newCluster(t *testing.T, opts ...sim.Option) *sim.Cluster {
	c, err := sim.New(opts...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func patchBoth(t *testing.T, c *sim.Cluster, patch string) {
	apps := c.Client().AppsV1()
	_, first := apps.StatefulSets("default").Patch(t.Context(), "db", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
	_, second := apps.DaemonSets("default").Patch(t.Context(), "agent", types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, errors.Join(first, second))
}

func podUIDs(c *sim.Cluster) (uids []types.UID) {
	for _, pod := range c.Pods(sim.Ready) {
		uids = append(uids, pod.UID)
	}
	return uids
}

func documents[T kinds.Object](t *testing.T, c *sim.Cluster) (text string) {
	for _, obj := range sim.List[T](c) {
		obj.GetObjectKind().SetGroupVersionKind(kinds.For[T]().GroupVersionKind())
		data, err := json.Marshal(obj)
		require.NoError(t, err)
		text += "---\n" + string(data) + "\n"
	}
	return text
}

// foreignDump has hashes that are not ours, and revisions encoded as before 1.34.
// Its workloads were rolled back, so no pod has the DaemonSet's template generation.
func foreignDump(t *testing.T, withRevisions bool) string {
	c := newCluster(t, sim.WithNodes(2))
	require.NoError(t, c.Add(sim.StatefulSet("db", 2), sim.DaemonSet("agent")))
	require.NoError(t, c.Settle())
	patchBoth(t, c, string(toV2))
	patchBoth(t, c, strings.Replace(string(toV2), "v2", "example.com/app:1", 1))
	require.NoError(t, c.Settle())
	dump := documents[*corev1.Node](t, c) + documents[*corev1.Pod](t, c) + documents[*appsv1.StatefulSet](t, c) + documents[*appsv1.DaemonSet](t, c)
	if withRevisions {
		dump += strings.ReplaceAll(documents[*appsv1.ControllerRevision](t, c), `"replace","metadata":{`, `"replace","metadata":{"creationTimestamp":null,`)
	}
	for _, revision := range sim.List[*appsv1.ControllerRevision](c) {
		_, hash, _ := strings.Cut(revision.Name, "-")
		dump = strings.ReplaceAll(dump, hash, "f"+hash[:5])
	}
	return dump
}

func TestDumpIsUpToDate(t *testing.T) {
	for _, withRevisions := range []bool{true, false} {
		dump := foreignDump(t, withRevisions)
		for _, early := range []string{"", `{"spec":{"revisionHistoryLimit":5}}`} {
			t.Run(fmt.Sprint(withRevisions, early), func(t *testing.T) {
				c := newCluster(t)
				require.NoError(t, c.Load(strings.NewReader(dump)))
				before := podUIDs(c)
				if early != "" {
					patchBoth(t, c, early)
				}
				require.NoError(t, c.Settle())

				require.Len(t, before, 4)
				require.Equal(t, before, podUIDs(c))
				require.Len(t, sim.List[*appsv1.ControllerRevision](c), 2)
				require.EqualValues(t, 2, sim.Get[*appsv1.StatefulSet](c, "db").Status.UpdatedReplicas)
				require.EqualValues(t, 2, sim.Get[*appsv1.DaemonSet](c, "agent").Status.UpdatedNumberScheduled)

				patchBoth(t, c, string(toV2))
				require.NoError(t, c.Settle())
				require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 4)
			})
		}
	}
}

func TestPlainFixturesStayUntilTheTemplateChanges(t *testing.T) {
	db, agent := sim.StatefulSet("db", 1), sim.DaemonSet("agent")
	c := newCluster(t, sim.WithNodes(1), sim.WithObjects(db, agent, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "empty"}},
		sim.Pod("db-0", sim.OwnedBy(db), sim.OnNode("node-1"), sim.Ready), sim.Pod("agent-a", sim.OwnedBy(agent), sim.OnNode("node-1"), sim.Ready)))
	before := c.Pods()
	require.NoError(t, c.Settle())
	require.Equal(t, before, c.Pods())

	patchBoth(t, c, string(toV2))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 2)
	require.Len(t, c.Pods(), 2)
}

func TestRefusedWritesAreRetried(t *testing.T) {
	for _, kind := range []string{"Pod", "ControllerRevision"} {
		for _, operation := range []admissionv1.Operation{admissionv1.Create, admissionv1.Delete} {
			t.Run(fmt.Sprint(operation, kind), func(t *testing.T) {
				c := newCluster(t, sim.WithNodes(3))
				require.NoError(t, c.Add(sim.StatefulSet("db", 3), sim.DaemonSet("agent")))
				require.NoError(t, c.Settle())
				refusals, refusing := 0, true
				require.NoError(t, c.Admit(reactors.Validating("closed", func(r *reactors.Request[*unstructured.Unstructured]) error {
					if refusing && r.Operation == operation && r.Kind.Kind == kind && strings.HasSuffix(r.Actor, "set-controller") {
						refusals++
						return errors.New("not now")
					}
					return nil
				})))
				patchBoth(t, c, strings.Replace(string(toV2), `{"template"`, `{"revisionHistoryLimit":0,"template"`, 1))
				require.NoError(t, c.Settle())
				require.NoError(t, c.Advance(time.Minute))
				require.Greater(t, refusals, 2)

				refusing = false
				require.NoError(t, c.Advance(time.Hour))
				require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), 6)
				require.Len(t, sim.List[*appsv1.ControllerRevision](c), 2)
			})
		}
	}
}

func TestForegroundDeletionEnds(t *testing.T) {
	c := newCluster(t, sim.WithNodes(2))
	require.NoError(t, c.Add(sim.StatefulSet("db", 2), sim.DaemonSet("agent")))
	require.NoError(t, c.Settle())
	foreground := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationForeground)}
	require.NoError(t, c.Client().AppsV1().StatefulSets("default").Delete(t.Context(), "db", foreground))
	require.NoError(t, c.Client().AppsV1().DaemonSets("default").Delete(t.Context(), "agent", foreground))
	require.NoError(t, c.Settle())

	require.Empty(t, c.Pods())
	require.Empty(t, sim.List[*appsv1.ControllerRevision](c))
	require.Empty(t, sim.List[*appsv1.StatefulSet](c))
	require.Empty(t, sim.List[*appsv1.DaemonSet](c))
}

func TestDaemonSetBacksOffUnderDiskPressure(t *testing.T) {
	for surge := range int32(2) {
		c, agent := newCluster(t, sim.WithNodes(1)), sim.DaemonSet("agent")
		agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: ptr.To(intstr.FromInt32(surge)), MaxUnavailable: ptr.To(intstr.FromInt32(1 - surge))}
		require.NoError(t, c.SetSystemUsage("node-1", corev1.ResourceEphemeralStorage, "100Ti"))
		require.NoError(t, c.Advance(time.Minute))
		require.NoError(t, c.Add(agent))
		require.NoError(t, c.Settle())
		require.NoError(t, c.Advance(time.Hour))

		var waits []float64
		var last time.Time
		for _, entry := range c.Trace() {
			if strings.HasPrefix(entry.Event, "FailedDaemonPod") {
				waits, last = append(waits, math.Round(entry.Time.Sub(last).Seconds())), entry.Time
			}
		}
		require.Equal(t, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900}, waits[1:])

		require.NoError(t, c.SetSystemUsage("node-1", corev1.ResourceEphemeralStorage, "0"))
		require.NoError(t, c.Advance(time.Hour))
		require.Len(t, c.Pods(sim.Ready), 1)
	}
}

func TestHugeStatefulSetIsLeftAlone(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.Add(sim.StatefulSet("db", math.MaxInt32)))
	require.ErrorContains(t, c.Settle(), "StatefulSet default/db asks for 2147483647 pods")
	require.Empty(t, c.Pods())
	require.Contains(t, fmt.Sprint(c.Warnings()), "at most 500000 pods")
}

// BenchmarkStatefulSet starts a set and rolls it. Its cost for each pod should not grow with the set.
func BenchmarkStatefulSet(b *testing.B) {
	for _, policy := range []appsv1.PodManagementPolicyType{appsv1.ParallelPodManagement, appsv1.OrderedReadyPodManagement} {
		for _, replicas := range []int{500, 5000} {
			b.Run(fmt.Sprint(policy, replicas), func(b *testing.B) {
				for b.Loop() {
					c, err := sim.New(sim.WithNodes(50))
					require.NoError(b, err)
					db := sim.StatefulSet("db", replicas)
					db.Spec.PodManagementPolicy = policy
					require.NoError(b, c.Add(db))
					require.NoError(b, c.Advance(24*time.Hour))
					_, err = c.Client().AppsV1().StatefulSets("default").Patch(b.Context(), "db", types.StrategicMergePatchType, toV2, metav1.PatchOptions{})
					require.NoError(b, err)
					require.NoError(b, c.Advance(24*time.Hour))
					require.EqualValues(b, replicas, sim.Get[*appsv1.StatefulSet](c, "db").Status.CurrentReplicas)
					c.Close()
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*replicas), "µs/pod")
			})
		}
	}
}
