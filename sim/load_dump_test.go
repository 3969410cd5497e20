package sim_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/sim"
)

// It has a Deployment that has rolled, with a budget and an autoscaler, a StatefulSet on a volume, a DaemonSet, a CronJob
// due at midnight, a Job and a Deployment whose pods fit nowhere, and a pod and a ReplicaSet of a custom controller.
const realSnapshot = "testdata/snapshot-v1.yaml"

// realDump returns the objects of the snapshot as kubectl would list them, without some kinds.
func realDump(t *testing.T, without ...string) *sim.Manifests {
	text, err := os.ReadFile(realSnapshot)
	require.NoError(t, err)
	var snapshot struct{ Items []unstructured.Unstructured }
	require.NoError(t, yaml.Unmarshal(text, &snapshot))
	items := slices.DeleteFunc(snapshot.Items, func(u unstructured.Unstructured) bool { return slices.Contains(without, u.GetKind()) })
	text, err = json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	require.NoError(t, err)
	var m sim.Manifests
	require.NoError(t, m.Read("dump", strings.NewReader(string(text))))
	return &m
}

func loaded(t *testing.T, m *sim.Manifests, opts ...sim.LoadOption) *sim.Cluster {
	c := stepped(t)
	require.NoError(t, c.LoadManifests(m, opts...))
	return c
}

func requireStill(t *testing.T, c *sim.Cluster) {
	t.Helper()
	pods := c.Pods()
	require.NoError(t, c.Settle())
	require.NoError(t, c.Advance(time.Hour))
	require.Equal(t, pods, c.Pods())
}

func evictApp(t *testing.T, c *sim.Cluster, app string) (evicted corev1.Pod) {
	t.Helper()
	evicted = c.Pods(sim.Labeled("app", app))[0]
	require.NoError(t, evict(t, c, evicted.Namespace, evicted.Name))
	require.NoError(t, c.Settle())
	return evicted
}

func warningsOf(c *sim.Cluster) (text string) {
	for _, w := range c.Warnings() {
		text += w.String() + "\n"
	}
	return text
}

func TestARealDumpStandsStillAndThenLives(t *testing.T) {
	for _, without := range []string{
		"", "ReplicaSet", "ControllerRevision", "Deployment", "Deployment ReplicaSet", "PersistentVolume", "PersistentVolumeClaim",
		"Namespace ServiceAccount ConfigMap Secret PriorityClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition Flock",
	} {
		t.Run("without "+without, func(t *testing.T) {
			c := loaded(t, realDump(t, strings.Fields(without)...))
			require.Len(t, c.Pods(), 8)
			requireStill(t, c)

			for app, replicas := range map[string]int{"web": 2, "db": 1, "agent": 1, "canary": 1, "geese": 0} {
				evicted, ready := evictApp(t, c, app), c.Pods(sim.Labeled("app", app), sim.Ready)
				require.Len(t, ready, replicas, app)
				for _, pod := range ready {
					require.NotEqual(t, evicted.UID, pod.UID)
					require.Equal(t, evicted.Spec.Priority, pod.Spec.Priority)
					require.Equal(t, evicted.Spec.Containers[0].Env, pod.Spec.Containers[0].Env)
				}
			}
			require.Contains(t, warningsOf(c), "pods of Flock shop/geese: metadata.ownerReferences: the controller of a Flock is not simulated")
		})
	}
}

func TestOneWarningListsWhatIsAssumed(t *testing.T) {
	m := realDump(t, "Namespace", "ServiceAccount", "ConfigMap", "Secret", "PriorityClass", "PersistentVolume", "StatefulSet")
	require.Contains(t, warningsOf(loaded(t, m)), "\nthese are missing, and assumed to exist: Namespace shop; ServiceAccount shop/web; ConfigMap shop/settings; Secret shop/login; "+
		"PriorityClass gold; PersistentVolume disk (which any node can reach)\n")
	require.Contains(t, warningsOf(loaded(t, m)), "the StatefulSet is not in the dump, so a pod that is evicted or deleted is not replaced")
	require.ErrorContains(t, stepped(t).LoadManifests(m, sim.AssumeMissing(false)), `metadata.namespace: namespaces "shop" not found`)
}

func TestWithoutAssumptionsReplacementsLackWhatTheDumpLacks(t *testing.T) {
	for _, kind := range []string{"ServiceAccount", "ConfigMap", "Secret", "PriorityClass"} {
		c := loaded(t, realDump(t, kind, "ReplicaSet"), sim.AssumeMissing(false))
		requireStill(t, c)
		evictApp(t, c, "web")
		require.Len(t, c.Pods(sim.Labeled("app", "web"), sim.Ready), 1, kind)
	}
}

func TestASnapshotKeepsAgesAndSchedules(t *testing.T) {
	var m sim.Manifests
	require.NoError(t, m.ReadFiles(realSnapshot))
	require.True(t, m.HasNodes())
	shifted, unshifted := loaded(t, &m), stepped(t, sim.WithStartTime(m.TakenAt()))
	require.NoError(t, unshifted.LoadManifests(&m))
	age := m.TakenAt().Sub(unshifted.Pods()[0].CreationTimestamp.Time)
	require.Greater(t, age, time.Minute)
	require.Equal(t, age, epoch.Sub(shifted.Pods()[0].CreationTimestamp.Time))

	require.NoError(t, shifted.Advance(23*time.Hour))
	require.Len(t, sim.List[*batchv1.Job](shifted), 1, "the midnight at which the cluster starts is no missed run")
	require.NoError(t, shifted.Advance(2*time.Hour))
	require.Len(t, sim.List[*batchv1.Job](shifted), 2)
}

func TestEveryKindOfTimestampShifts(t *testing.T) {
	c := stepped(t, sim.WithAPIOnly())
	require.NoError(t, c.Load(strings.NewReader(`
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: l, uid: l}, spec: {renewTime: "2025-01-01T00:01:00.500000Z"}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, uid: b}, status: {disruptedPods: {p: "2025-01-01T00:00:00Z"}}}`)))
	require.Equal(t, time.Second/2, sim.Get[*coordinationv1.Lease](c, "l").Spec.RenewTime.Sub(epoch))
	require.Equal(t, -time.Minute, sim.Get[*policyv1.PodDisruptionBudget](c, "b").Status.DisruptedPods["p"].Sub(epoch))
}

func TestADumpsWaitingPodTakesNewRoom(t *testing.T) {
	c := loaded(t, realDump(t))
	require.NoError(t, c.AddNode("large", sim.Capacity(corev1.ResourceCPU, "16")))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Labeled("app", "big"), sim.OnNode("large"), sim.Ready), 1)
}

func TestADumpsPodsShareTheirNodesFate(t *testing.T) {
	c := loaded(t, realDump(t))
	require.NoError(t, c.StopKubelet("node-2"))
	require.NoError(t, c.Advance(2*time.Minute))
	require.Empty(t, c.Pods(sim.OnNode("node-2"), sim.Ready))
}

func TestADumpsLostNodeStaysLost(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Load(strings.NewReader(`
{apiVersion: v1, kind: Node, metadata: {name: lost, uid: lost}, status: {conditions: [{type: Ready, status: Unknown}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, uid: p}, spec: {nodeName: lost, containers: [{name: c, image: i}]}, status: {phase: Running}}`)))
	requireStill(t, c)
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "p", metav1.DeleteOptions{}))
	require.NoError(t, c.Advance(time.Hour))
	require.Len(t, c.Pods(sim.Terminating), 1)
	require.NoError(t, c.StartKubelet("lost"))
	require.NoError(t, c.Advance(time.Minute))
	require.Empty(t, c.Pods())
}

func TestAManifestChangesADumpWhicheverComesFirst(t *testing.T) {
	var m sim.Manifests
	require.NoError(t, m.Read("change", strings.NewReader(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: canary-abc, namespace: shop},
  spec: {replicas: 3, selector: {matchLabels: {app: canary}}, template: {metadata: {labels: {app: canary}}, spec: {containers: [{name: main, image: i}]}}}}`)))
	require.NoError(t, m.ReadFiles(realSnapshot))
	c := loaded(t, &m)
	require.NoError(t, c.Settle())
	require.Equal(t, int32(3), sim.Get[*appsv1.ReplicaSet](c, "shop/canary-abc").Status.ReadyReplicas)
}

func TestAStuckRolloutStaysStuckWithoutItsReplicaSets(t *testing.T) {
	source, web := stepped(t, sim.WithNodes(2)), sim.Deployment("web", 4)
	require.NoError(t, source.Add(web))
	require.NoError(t, source.Settle())
	web.Spec.Template.Spec.NodeSelector = map[string]string{"no": "such"}
	_, err := source.Client().AppsV1().Deployments("default").Update(t.Context(), web, metav1.UpdateOptions{})
	require.NoError(t, err)
	require.NoError(t, source.Settle())

	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(dump[*corev1.Pod](t, source)+dump[*appsv1.Deployment](t, source)+dump[*corev1.Node](t, source))))
	requireStill(t, c)
	old := c.Pods(sim.Ready)
	require.NoError(t, evict(t, c, "default", old[0].Name))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), len(old))
	require.Len(t, c.Pods(), len(source.Pods()))
}

func TestADumpsWaitingPodIsExplainedByItsStatus(t *testing.T) {
	explanation, err := loaded(t, realDump(t)).Explain("shop/deployment/big")
	require.NoError(t, err)
	require.Regexp(t, `is Pending → it is as the dump shows it: 0/\d nodes are available: .*Insufficient cpu`, explanation.String())
}

func TestADumpWithoutADefaultClassGetsNone(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, uid: u},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}`)))
	require.NoError(t, c.Add(sim.Node("node-1"), sim.StatefulSet("db", 1, sim.ClaimTemplate("data", "1Gi"))))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Pending), 1)
	require.Nil(t, sim.Get[*corev1.PersistentVolumeClaim](c, "data").Spec.StorageClassName)
}
