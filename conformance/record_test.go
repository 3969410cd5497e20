package conformance

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	return c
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
