package kubectldrain

import (
	"context"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"
)

// Node is "kubectl drain --ignore-daemonsets", as any program would call it.
func Node(ctx context.Context, client kubernetes.Interface, name string, retryDelay, timeout time.Duration) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: client, IgnoreAllDaemonSets: true, GracePeriodSeconds: -1,
		EvictErrorRetryDelay: retryDelay, Timeout: timeout, Out: io.Discard, ErrOut: io.Discard,
	}
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if err := drain.RunCordonOrUncordon(helper, node, true); err != nil {
		return err
	}
	return drain.RunNodeDrain(helper, name)
}
