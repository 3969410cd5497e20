package conformance

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigVariable names a disposable cluster. KUBECONFIG is never used,
// because the scenarios create and delete nodes.
const kubeconfigVariable = "FAKECLUSTER_CONFORMANCE_KUBECONFIG"

func recordingPath(sc scenario) string {
	return filepath.Join("testdata", "recordings", sc.name+".txt")
}

// realCluster skips the test unless there is one.
func realCluster(t *testing.T) cluster {
	path := os.Getenv(kubeconfigVariable)
	if path == "" {
		t.Skipf("set %s to use a real cluster", kubeconfigVariable)
	}
	file, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	require.NoError(t, clientcmd.ResolveLocalPaths(file))
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	require.NoError(t, err)
	c := connect(config)
	c.settle = func() { time.Sleep(2 * time.Second) }
	c.compact = func(revision string) { // the API server does so every five minutes, up to where it was the time before
		exact := metav1.ListOptions{ResourceVersion: revision, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
		require.Eventually(t, func() bool {
			return apierrors.IsResourceExpired(errOf(c.client.CoreV1().ConfigMaps("default").List(t.Context(), exact)))
		}, 15*time.Minute, 5*time.Second)
	}
	// KWOK leaves a node and its pods alone while somebody else holds the node's lease.
	// By the order in which it starts up, a KWOK 0.8 process now and then spares no pods: restart it if those of node-* vanish.
	lease := func(node, spec string) {
		require.Eventually(t, func() bool {
			leases := c.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
			return errOf(leases.Patch(t.Context(), node, types.MergePatchType, []byte(`{"spec":`+spec+`}`), patchOpts)) == nil
		}, time.Minute, 100*time.Millisecond)
	}
	c.stopKubelet = func(node string) { lease(node, takenLease()) }
	c.startKubelet = func(node string) { lease(node, `{"holderIdentity":null}`) }
	return c
}

// takenLease is the spec with which a node's lease is renewed for the last time.
func takenLease() string {
	return `{"holderIdentity":"nobody","leaseDurationSeconds":86400,"renewTime":"` + time.Now().UTC().Format(metav1.RFC3339Micro) + `"}`
}

func freshNamespace() string { return "conformance" + strconv.FormatInt(time.Now().UnixMilli(), 10) }

func TestRecord(t *testing.T) {
	c := realCluster(t)
	version, err := c.client.Discovery().ServerVersion()
	require.NoError(t, err)
	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			transcript := play(t, sc, c, freshNamespace())
			header := "# Recorded from Kubernetes " + version.GitVersion + ". Do not edit.\n"
			require.NoError(t, os.WriteFile(recordingPath(sc), []byte(header+transcript), 0o644))
		})
	}
}
