package rehearsal

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

var errExplained = errors.New("the rehearsal has explained these pods already")

// A sparingClient is the drains' client. At its timeout a drain lists the pods of every budget that refused it, only
// to word its report, and does without if it cannot. One that was given up has chains instead, and is spared the copies.
type sparingClient struct {
	kubernetes.Interface
	roll *roll
}

type sparingCore struct {
	corev1client.CoreV1Interface
	roll *roll
}

type sparingPods struct {
	corev1client.PodInterface
	roll *roll
}

func (c sparingClient) CoreV1() corev1client.CoreV1Interface {
	return sparingCore{c.Interface.CoreV1(), c.roll}
}

func (c sparingCore) Pods(namespace string) corev1client.PodInterface {
	return sparingPods{c.CoreV1Interface.Pods(namespace), c.roll}
}

func (p sparingPods) List(ctx context.Context, opts metav1.ListOptions) (*corev1.PodList, error) {
	if ofNode := opts.FieldSelector != ""; p.roll.skipped > 0 && !ofNode {
		return nil, errExplained
	}
	return p.PodInterface.List(ctx, opts)
}
