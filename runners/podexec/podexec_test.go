package podexec_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/podexec"
)

var _ runners.Executor = (*podexec.Executor)(nil)

// The streams themselves are tested on a real kubelet, by conformance/portable.
func TestARefusedWebSocketFallsBackToSPDY(t *testing.T) {
	requests := make(chan *http.Request, 8)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		status := apierrors.NewNotFound(corev1.Resource("pods"), "db-0").ErrStatus
		status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(status)
	}))
	defer server.Close()
	executor, err := podexec.New(&rest.Config{Host: server.URL})
	require.NoError(t, err)

	_, _, err = executor.Exec(t.Context(), "", "db-0", "main", "echo", `a "b" & c`)

	require.True(t, apierrors.IsNotFound(err), "%v", err)
	require.Len(t, requests, 2)
	for _, protocol := range []string{"websocket", "SPDY/3.1"} {
		r := <-requests
		require.Equal(t, protocol, r.Header.Get("Upgrade"))
		require.Equal(t, "/api/v1/namespaces/default/pods/db-0/exec", r.URL.Path)
		require.Equal(t, url.Values{"command": {"echo", `a "b" & c`}, "container": {"main"}, "stdout": {"true"}, "stderr": {"true"}}, r.URL.Query())
	}
	for _, pod := range []string{"", "a/b"} {
		_, _, err = executor.Exec(t.Context(), "", pod, "", "true")
		require.Error(t, err)
	}
	_, _, err = executor.Exec(t.Context(), "", "db-0", "")
	require.Error(t, err)
	var none context.Context
	_, _, err = executor.Exec(none, "", "db-0", "", "true")
	require.Error(t, err)
	require.Empty(t, requests)
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	for _, config := range []*rest.Config{nil, {}, {Host: "https://cluster.invalid", Transport: &http.Transport{}}} {
		_, err := podexec.New(config)
		require.Error(t, err)
	}
	_, _, err := new(podexec.Executor).Exec(t.Context(), "", "db-0", "", "true")
	require.Error(t, err)
}

func ExampleNew() {
	executor, err := podexec.New(&rest.Config{Host: "https://cluster.invalid"}) // as from clientcmd

	var _ runners.Executor = executor // for runners.NewMembers
	fmt.Println(err)
	// Output: <nil>
}
