package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/sim"
)

const planted = "PLANTED"

// A snapshotSource is a simulated cluster behind a server that notes each request.
type snapshotSource struct {
	*sim.Cluster
	kubeconfig string

	mu       sync.Mutex
	requests []string
}

// newSnapshotSource has rolled each workload once, by a change to nothing but a confidential value.
// refuse returns the code and reason with which to answer a request, or 0.
func newSnapshotSource(t *testing.T, refuse func(*http.Request) (int, string)) *snapshotSource {
	c, err := sim.New(sim.WithNodes(2))
	require.NoError(t, err)
	t.Cleanup(c.Close)
	text, err := os.ReadFile("testdata/snapshot/confidential.yaml")
	require.NoError(t, err)
	for _, value := range []string{planted + "-1", planted + "-2"} {
		require.NoError(t, c.Load(strings.NewReader(strings.ReplaceAll(string(text), "CHANGING", value))))
		require.NoError(t, c.Settle())
	}
	s := &snapshotSource{Cluster: c, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	host, err := url.Parse(c.RESTConfig().Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(host)
	proxy.Transport, err = rest.TransportFor(c.RESTConfig())
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.Method+" "+r.URL.String())
		if code, reason := refuse(r); code != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","message":%q,"reason":%[1]q,"code":%d}`, reason, code)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	config := fmt.Sprintf("{apiVersion: v1, kind: Config, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: mine, context: {cluster: c}}]}", server.URL)
	require.NoError(t, os.WriteFile(s.kubeconfig, []byte(config), 0o600))
	return s
}

func (s *snapshotSource) snapshot(t *testing.T, args ...string) (exit int, stdout, stderr string) {
	var out, warnings strings.Builder
	exit = run(t.Context(), append([]string{"snapshot", "--kubeconfig", s.kubeconfig, "--context", "mine"}, args...), &out, &warnings)
	return exit, out.String(), warnings.String()
}

func refuseNothing(*http.Request) (int, string) { return 0, "" }

func TestSnapshotOnlyListsAndLeavesOutValues(t *testing.T) {
	source := newSnapshotSource(t, refuseNothing)
	for _, format := range []string{"yaml", "json"} {
		exit, text, warnings := source.snapshot(t, "-o", format, "--chunk-size", "2")
		require.Zero(t, exit, warnings)
		require.Empty(t, warnings)
		require.NotContains(t, text, planted)
		require.NotContains(t, text, "UExBTlRF", "the marker in base64")

		c, err := sim.New()
		require.NoError(t, err)
		t.Cleanup(c.Close)
		require.NoError(t, c.Load(strings.NewReader(text), sim.AssumeMissing(false)))
		pods := c.Pods()
		require.Len(t, pods, len(source.Pods()))
		require.NoError(t, c.Advance(time.Hour))
		require.Equal(t, pods, c.Pods(), "nothing rolls")
		require.Contains(t, sim.Get[*corev1.Secret](c, "login").Data, "password")
		require.Equal(t, int32(3), sim.Get[*policyv1.PodDisruptionBudget](c, "geese").Status.ExpectedPods, "the custom owner's scale")
	}
	require.True(t, slices.ContainsFunc(source.requests, func(r string) bool { return strings.Contains(r, "/pods?continue=") }))
	for _, request := range source.requests {
		require.Regexp(t, `^GET .*limit=2`, request)
	}
}

func TestSnapshotGoesOnPastForbiddenKindsAndExpiredPages(t *testing.T) {
	expired := false
	source := newSnapshotSource(t, func(r *http.Request) (int, string) {
		if path.Base(r.URL.Path) == "secrets" {
			return http.StatusForbidden, "Forbidden"
		} else if r.URL.Query().Has("continue") && !expired {
			expired = true
			return http.StatusGone, "Expired"
		}
		return 0, ""
	})
	file := filepath.Join(t.TempDir(), "snapshot.yaml")
	require.NoError(t, os.WriteFile(file, nil, 0o644))
	exit, text, warnings := source.snapshot(t, "--output-file", file, "--chunk-size", "2")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.True(t, info.Mode().Perm() == 0o600 || runtime.GOOS == "windows", info.Mode())
	require.Equal(t, []any{0, "", "warning: secrets may not be listed: the snapshot goes without them\n"}, []any{exit, text, warnings})

	c, err := sim.New()
	require.NoError(t, err)
	defer c.Close()
	require.NoError(t, c.LoadFiles([]string{file}))
	require.Len(t, c.Pods(), len(source.Pods()))
	require.Contains(t, fmt.Sprint(c.Warnings()), "assumed to exist: Secret default/login")
	require.Contains(t, fmt.Sprint(c.Warnings()), "the snapshot could not read secrets")
}

func TestSnapshotFailsWithoutWriting(t *testing.T) {
	code, reason := 0, ""
	source := newSnapshotSource(t, func(*http.Request) (int, string) { return code, reason })
	for _, tc := range []struct {
		code               int
		reason, flag, want string
	}{
		{http.StatusUnauthorized, "Unauthorized", "-oyaml", "listing pods: Unauthorized"},
		{http.StatusForbidden, "Forbidden", "-oyaml", "nothing could be read"},
		{0, "", "-oprod.yaml", "use --output-file"},
		{0, "", "prod.yaml", "put --output-file before it"},
		{0, "", "--chunk-size=-1", "must not be negative"},
		{0, "", "--namespace=absent", `no namespace "absent"`},
		{http.StatusUnauthorized, "Unauthorized", "--output-file=absent/prod.yaml", "cannot be written"},
		{0, "", "--output-file=" + source.kubeconfig, "would replace a file that this command reads"},
		{0, "", "--context=absent", `"absent" does not exist`},
	} {
		source.mu.Lock()
		code, reason = tc.code, tc.reason
		source.mu.Unlock()
		file := filepath.Join(t.TempDir(), "snapshot.yaml")
		exit, _, message := source.snapshot(t, "--output-file", file, tc.flag)
		require.Equal(t, int(exitBadInput), exit)
		require.Contains(t, message, tc.want)
		require.NoFileExists(t, file)
	}
}
