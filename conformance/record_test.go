package conformance

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeconfigVariable names a disposable cluster. KUBECONFIG is never used,
// because the scenarios create and delete nodes.
const kubeconfigVariable = "FAKECLUSTER_CONFORMANCE_KUBECONFIG"

func recordingPath(sc scenario) string {
	return filepath.Join("testdata", "recordings", sc.name+".txt")
}

// noRetries hides Retry-After from client-go, so that the server's first answer is the one recorded.
type noRetries struct{ next http.RoundTripper }

func (n noRetries) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := n.next.RoundTrip(req)
	if err == nil {
		resp.Header.Del("Retry-After")
	}
	return resp, err
}

func TestRecord(t *testing.T) {
	path := os.Getenv(kubeconfigVariable)
	if path == "" {
		t.Skipf("set %s to record from a real cluster", kubeconfigVariable)
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	require.NoError(t, err)
	warnings := &warningLog{}
	config.QPS, config.WarningHandler = -1, warnings
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return noRetries{next} })
	client, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)
	version, err := client.Discovery().ServerVersion()
	require.NoError(t, err)

	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			ns := "conformance" + strconv.FormatInt(time.Now().UnixMilli(), 10)
			transcript := play(t, sc, client, warnings, ns, func() { time.Sleep(2 * time.Second) })
			header := "# Recorded from Kubernetes " + version.GitVersion + ". Do not edit.\n"
			require.NoError(t, os.WriteFile(recordingPath(sc), []byte(header+transcript), 0o644))
		})
	}
}
