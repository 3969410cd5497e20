package sim_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/sim"
)

func nodesOf(pods []corev1.Pod) (nodes []string) {
	for _, pod := range pods {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	return nodes
}

func allRun(n int) func(*testing.T, *sim.Cluster) {
	return func(t *testing.T, c *sim.Cluster) {
		require.Len(t, c.Pods(), n)
		require.Len(t, c.Pods(sim.Ready), n)
	}
}

func oneANode(t *testing.T, c *sim.Cluster) {
	allRun(3)(t, c)
	require.ElementsMatch(t, []string{"node-1", "node-2", "node-3"}, nodesOf(c.Pods()))
}

// realOutcomes are what a real cluster of three nodes made of the public manifests.
var realOutcomes = map[string]func(*testing.T, *sim.Cluster){
	"online-boutique.yaml": allRun(12),
	"guestbook.yaml":       allRun(6),
	"zookeeper.yaml":       oneANode,
	"flannel.yaml":         oneANode,
	"dump-three-nodes.yaml": func(t *testing.T, c *sim.Cluster) {
		allRun(18)(t, c)
		requireStill(t, c)
		for _, e := range c.Trace() {
			require.False(t, e.Kind == "Pod" && e.Verb != "add", e)
		}
	},
	"longhorn.yaml": func(t *testing.T, c *sim.Cluster) {
		require.Len(t, c.Pods(), 6)
		require.Empty(t, c.Pods(sim.OnNode("")))
	},
	"ingress-nginx.yaml": func(t *testing.T, c *sim.Cluster) {
		require.Len(t, c.Pods(), 1)
		require.Len(t, c.Pods(sim.Labeled("app.kubernetes.io/component", "controller"), sim.Pending), 1, "it lacks its Secret")
		require.Empty(t, c.Pods(sim.OnNode("")))
		require.Empty(t, sim.List[*batchv1.Job](c))
		completed := 0
		for _, e := range sim.List[*corev1.Event](c) {
			if e.InvolvedObject.Kind == "Job" && e.Reason == "Completed" {
				completed++
			}
		}
		require.Equal(t, 2, completed)
	},
	"prometheus-adapter.yaml": func(t *testing.T, c *sim.Cluster) {
		require.Empty(t, c.Pods())
		require.Equal(t, "FailedCreate", sim.List[*appsv1.ReplicaSet](c)[0].Status.Conditions[0].Reason)
	},
}

// The manifests are kept outside the repository.
func TestPublicManifests(t *testing.T) {
	folder := os.Getenv("FAKECLUSTER_MANIFESTS")
	if folder == "" {
		t.Skip("set FAKECLUSTER_MANIFESTS to the folder of public manifests")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	require.NoError(t, err)
	for name := range realOutcomes {
		require.Contains(t, paths, filepath.Join(folder, name))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			c := stepped(t, sim.WithNodes(3))
			require.NoError(t, c.Add(&corev1.Namespace{ObjectMeta: named("monitoring")})) // prometheus-adapter's files leave it out
			require.NoError(t, c.LoadFiles([]string{path}))
			require.NoError(t, c.Settle())
			require.NoError(t, c.Advance(time.Minute))
			if check := realOutcomes[filepath.Base(path)]; check != nil {
				check(t, c)
			}
			t.Logf("%d of %d pods are Ready; warnings: %v", len(c.Pods(sim.Ready)), len(c.Pods()), c.Warnings())
		})
	}
}
