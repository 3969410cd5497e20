// Package podexec runs commands in the containers of a real cluster, as "kubectl exec" does.
// It stands apart from package runners so that only its users link the streaming protocols.
package podexec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
)

// An Executor is the runners.Executor of a real cluster. It is safe for concurrent use.
type Executor struct {
	config *rest.Config
	client rest.Interface
}

// New returns an Executor for the cluster of config. It makes no call.
func New(config *rest.Config) (*Executor, error) {
	switch {
	case config == nil || config.Host == "":
		return nil, errors.New("podexec: the configuration must name a host")
	case config.Transport != nil:
		return nil, errors.New("podexec: exec dials the host itself, and cannot use the configuration's Transport; a simulated cluster is its own Executor")
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("podexec: %w", err)
	}
	return &Executor{config: rest.CopyConfig(config), client: client.RESTClient()}, nil
}

// Exec runs a command in a running container, over WebSocket or, where that is refused, SPDY.
// The container may be "" if the pod has only one. A command that exits with another code
// than 0 gives client-go's exec.CodeExitError, beside its output.
func (e *Executor) Exec(ctx context.Context, namespace, pod, container string, command ...string) (stdout, stderr string, err error) {
	switch {
	case e == nil || e.client == nil:
		return "", "", errors.New("podexec: make the Executor with New")
	case ctx == nil:
		return "", "", errors.New("podexec: the context must not be nil")
	case pod == "" || len(command) == 0:
		return "", "", errors.New("podexec: the pod's name and the command must not be empty")
	}
	namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	request := e.client.Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	var out, errOut output
	if err = cmp.Or(ctx.Err(), request.Error()); err == nil {
		err = e.stream(ctx, request.URL(), remotecommand.StreamOptions{Stdout: &out, Stderr: &errOut})
	}
	if err != nil {
		err = fmt.Errorf("exec in pod %s/%s: %w", namespace, pod, err)
	}
	return out.String(), errOut.String(), err
}

func (e *Executor) stream(ctx context.Context, target *url.URL, streams remotecommand.StreamOptions) error {
	webSocket, err := remotecommand.NewWebSocketExecutor(e.config, http.MethodGet, target.String())
	if err != nil {
		return err
	}
	spdy, err := remotecommand.NewSPDYExecutor(e.config, http.MethodPost, target)
	if err != nil {
		return err
	}
	first := webSocket.StreamWithContext(ctx, streams)
	if !notUpgraded(first) {
		return first
	}
	err = spdy.StreamWithContext(ctx, streams)
	// From client-go v0.36, SPDY's error has only the text of the server's status, and WebSocket's all of it.
	if status := statusOf(first); err != nil && status != nil && strings.HasSuffix(err.Error(), status.Error()) {
		return status
	}
	return err
}

// statusOf returns the server's reason for refusing WebSocket, or nil. The error that holds it does not unwrap.
func statusOf(err error) *apierrors.StatusError {
	for ; err != nil; err = errors.Unwrap(err) {
		if v := reflect.Indirect(reflect.ValueOf(err)); v.Kind() == reflect.Struct && v.FieldByName("Cause").IsValid() {
			status, _ := v.FieldByName("Cause").Interface().(*apierrors.StatusError)
			return status
		}
	}
	return nil
}

// notUpgraded reports whether WebSocket failed before the command could start. It goes by
// the text, because client-go v0.36 moved the error's type to a module that v0.35 lacks.
func notUpgraded(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "unable to upgrade streaming request") || strings.Contains(err.Error(), "proxy: unknown scheme: https"))
}

// output has a lock because a cancelled stream can go on writing after it has returned.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
