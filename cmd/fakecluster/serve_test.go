package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// served is a run of the serve command.
type served struct {
	kubeconfig string
	stop       func() (exit int, stderr string)
}

func serve(t *testing.T, args ...string) served {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, stdout := io.Pipe()
	var stderr strings.Builder
	exit := make(chan int, 1)
	go func() {
		exit <- run(ctx, append([]string{"serve"}, args...), stdout, &stderr)
		_ = stdout.Close()
	}()
	stop := sync.OnceValues(func() (int, string) {
		cancel()
		code := <-exit
		return code, stderr.String()
	})
	t.Cleanup(func() { stop() })
	line, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil {
		code, text := stop()
		t.Fatalf("serve exited with %d: %s", code, text)
	}
	require.Regexp(t, `^export KUBECONFIG='.+'\n$`, line)
	return served{strings.Split(line, "'")[1], stop}
}

func (s served) config(t *testing.T) *rest.Config {
	t.Helper()
	file, err := clientcmd.LoadFromFile(s.kubeconfig)
	require.NoError(t, err)
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	require.NoError(t, err)
	return config
}

func TestServeAdmitsOnlyItsOwnToken(t *testing.T) {
	s, other := serve(t), serve(t)
	info, err := os.Stat(s.kubeconfig)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	config, otherToken := s.config(t), other.config(t).BearerToken
	require.Regexp(t, `^https://127\.0\.0\.1:\d+$`, config.Host)
	require.NotEqual(t, config.BearerToken, otherToken, "the seed must not decide the token")

	nodes, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, nodes.Items, defaultNodes)
	for _, token := range []string{"", "wrong", config.BearerToken + "x", config.BearerToken[1:], otherToken} {
		config.BearerToken = token
		client := kubernetes.NewForConfigOrDie(config).RESTClient()
		for _, path := range []string{"/api/v1/nodes", "/apis", "/openapi/v3"} {
			err := client.Get().AbsPath(path).Do(t.Context()).Error()
			require.True(t, apierrors.IsUnauthorized(err), "%s with the token %q: %v", path, token, err)
		}
	}
}

func TestServeEndsCleanly(t *testing.T) {
	s := serve(t, "--api-only", "--nodes", "0")
	config := s.config(t)
	accounts, err := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Empty(t, accounts.Items)
	exit, stderr := s.stop()
	require.Zero(t, exit)
	require.Equal(t, "Serving on "+config.Host+". Interrupt to stop.\n", stderr)
	require.NoDirExists(t, filepath.Dir(s.kubeconfig))
}

func TestServeReplacesItsOwnKubeconfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	first := serve(t, "--kubeconfig", path)
	token := first.config(t).BearerToken
	first.stop()
	require.FileExists(t, path)
	require.NotEqual(t, token, serve(t, "--kubeconfig", path).config(t).BearerToken)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestServeRefusesBadInput(t *testing.T) {
	const precious = "apiVersion: v1\nkind: Config\nclusters: [{name: prod, cluster: {server: 'https://prod.invalid'}}]\n"
	folder := t.TempDir()
	foreign := filepath.Join(folder, "foreign")
	require.NoError(t, os.WriteFile(foreign, []byte(precious), 0o600))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	_, port, err := net.SplitHostPort(taken.Addr().String())
	require.NoError(t, err)

	for _, tc := range []struct {
		args []string
		want string
	}{
		{[]string{"app.yaml"}, `put -f before each file`},
		{[]string{"--fast"}, `unknown flag: --fast`},
		{[]string{"--speed", "0"}, `speed`},
		{[]string{"--speed", "NaN"}, `speed`},
		{[]string{"--nodes", "-1"}, `--nodes must not be negative`},
		{[]string{"--port", "70000"}, `"--port".*out of range`},
		{[]string{"--port", port}, `127\.0\.0\.1:` + port},
		{[]string{"-f", "absent.yaml"}, `absent\.yaml`},
		{[]string{"-f", "testdata/removed.yaml"}, `removed\.yaml`},
		{[]string{"--kubeconfig", foreign}, `foreign: the file holds something else`},
		{[]string{"--kubeconfig", folder}, `not a regular file`},
		{[]string{"--kubeconfig", filepath.Join(folder, "absent", "config")}, `cannot write the kubeconfig`},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // ends a run that is wrongly accepted
		var stdout, stderr strings.Builder
		exit := run(ctx, append([]string{"serve"}, tc.args...), &stdout, &stderr)
		cancel()
		require.Equal(t, int(exitBadInput), exit, tc.args)
		require.Regexp(t, `^fakecluster: .*`+tc.want, stderr.String())
		require.Empty(t, stdout.String())
	}
	left, err := os.ReadFile(foreign)
	require.NoError(t, err)
	require.Equal(t, precious, string(left))
}
