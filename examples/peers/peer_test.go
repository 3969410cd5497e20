package peers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// cleanUpTime bounds each clean-up, and is kept back from the test's timeout.
const cleanUpTime = 15 * time.Minute

// A peer is a real control plane. The package's doc explains the fields.
type peer struct{ kubeconfig, up, down, pids string }

func peerFromEnvironment(t *testing.T) peer {
	get := func(name string) string { return os.Getenv("FAKECLUSTER_PEER_" + name) }
	p := peer{get("KUBECONFIG"), get("UP"), get("DOWN"), get("PIDS")}
	switch {
	case p == peer{}:
	case p.kubeconfig == "":
		t.Fatal("set FAKECLUSTER_PEER_KUBECONFIG too")
	case (p.up == "") != (p.down == ""):
		t.Fatal("set both FAKECLUSTER_PEER_UP and FAKECLUSTER_PEER_DOWN, or neither")
	}
	return p
}

// connect reads the named file only: an empty one does not lead to the user's cluster, nor to the one around a pod.
func (p peer) connect() (kubernetes.Interface, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: p.kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	// client-go would otherwise go by the names of certificates' files, and keep those of the peer's last start.
	if err := clientcmdapi.FlattenConfig(file); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.kubeconfig, err)
	}
	config.QPS, config.ContentType = -1, runtime.ContentTypeProtobuf
	return kubernetes.NewForConfig(config)
}

// check refuses a peer that may be somebody's.
func (p peer) check(t *testing.T) {
	client, err := p.connect()
	if p.up == "" {
		require.NoError(t, err)
		require.NoError(t, checkUnused(t.Context(), client))
	} else if err == nil {
		_, err = client.Discovery().ServerVersion()
		if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
			t.Fatal("the peer is already running: stop it, or unset FAKECLUSTER_PEER_UP and FAKECLUSTER_PEER_DOWN")
		}
	}
}

func checkUnused(ctx context.Context, client kubernetes.Interface) error {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	if len(nodes.Items) > 0 {
		return fmt.Errorf("the peer already has nodes, such as %s: give an empty, disposable cluster", nodes.Items[0].Name)
	}
	if _, err = client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{}); err == nil {
		return fmt.Errorf("the peer already has the namespace %s: delete it", namespace)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// shell keeps the output in a file, since a pipe would stay open for as long as a daemon that inherits it.
func shell(ctx context.Context, t *testing.T, command string) string {
	file, err := os.CreateTemp(t.TempDir(), "")
	require.NoError(t, err)
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdout, cmd.Stderr = file, file
	runErr := errors.Join(cmd.Run(), file.Close())
	output, err := os.ReadFile(file.Name())
	require.NoError(t, errors.Join(runErr, err), "%s\n%s", command, output)
	return string(output)
}

// interruptible ends on a signal, or before the test's timeout, either of which would skip the clean-up.
func interruptible(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok {
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-min(cleanUpTime, time.Until(deadline)/4)))
		t.Cleanup(stop)
	}
	return ctx
}

func (p peer) measure(t *testing.T, s sizes) (f figures) {
	ctx := interruptible(t)
	if p.up != "" {
		f.start = mean(repeat(s.peerRounds, func() time.Duration { return p.session(ctx, t, func(bed) {}) }))
	}
	p.session(ctx, t, func(b bed) {
		var pids []string
		if p.pids != "" {
			pids = strings.Fields(shell(ctx, t, p.pids))
			require.NotEmpty(t, pids, "FAKECLUSTER_PEER_PIDS printed nothing")
			b.ok(resident("VmRSS", pids...))
		}
		f.timeDrains(s.peerRounds, s.retryDelay, func(work func(bed)) {
			defer cleanUp(b)
			b.addNamespace()
			work(b)
		})

		if p.down == "" { // otherwise all goes with the cluster, and far sooner
			defer cleanUp(b)
		}
		b.addNamespace()
		var err error
		f.memory, err = peakDuring(pids, func() { f.fill = b.fill(s.nodes, s.pods) })
		require.NoError(t, err)
		b.requireServing(s.pods)
	})
	return f
}

// session runs work on the peer, which it starts and stops if it can, and returns how long the start took.
func (p peer) session(ctx context.Context, t *testing.T, work func(bed)) time.Duration {
	var b bed
	if p.down != "" {
		defer shell(context.Background(), t, p.down)
	}
	took := timed(func() {
		if p.up != "" {
			shell(ctx, t, p.up)
		}
		client, err := p.connect()
		require.NoError(t, err)
		b = bed{t, ctx, client}
		b.awaitAccount("default")
	})
	require.NoError(t, checkUnused(ctx, b.client))
	work(b)
	return took
}

// cleanUp removes our namespace and nodes, and waits for that so that it does not slow the next round.
func cleanUp(b bed) {
	var cancel context.CancelFunc
	b.ctx, cancel = context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	core := b.client.CoreV1()
	if err := core.Namespaces().Delete(b.ctx, namespace, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		assert.NoError(b.t, err)
	}
	// The pods need no kubelet to go, and a terminating namespace admits no new ones.
	assert.NoError(b.t, core.Pods(namespace).DeleteCollection(b.ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	assert.NoError(b.t, core.Nodes().DeleteCollection(b.ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: namespace}))
	await(b, core.Namespaces(), 0, func(ns *corev1.Namespace) bool { return ns.Name == namespace })
}
