package props_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

func TestADrainAnswersForWhatControllersDoForIt(t *testing.T) {
	s := twoNodes(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}},
		sim.Deployment("web", 4, sim.InNamespace("shop")), sim.Budget("web", sim.MinAvailable(3), sim.InNamespace("shop")))
	scale := func(sizes ...int) props.DrainFunc {
		return func(ctx context.Context, c kubernetes.Interface, _ string) (err error) {
			for _, n := range sizes {
				_, failed := c.AppsV1().Deployments("shop").Patch(ctx, "web", types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, n), metav1.PatchOptions{}, "scale")
				err = errors.Join(err, failed)
				time.Sleep(10 * time.Second)
			}
			return err
		}
	}
	remove := func(policy metav1.DeletionPropagation) props.DrainFunc {
		return func(ctx context.Context, c kubernetes.Interface, _ string) error {
			return c.AppsV1().Deployments("shop").Delete(ctx, "web", metav1.DeleteOptions{PropagationPolicy: ptr.To(policy)})
		}
	}
	removeNode := func(ctx context.Context, c kubernetes.Interface, node string) error {
		return c.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{})
	}
	for _, test := range []struct {
		drain props.DrainFunc
		want  string
	}{
		{scale(2), "budget-bypassed: the drain scaled down Deployment shop/web past the budget web, which needs 3 healthy pods and is left with 2"},
		{scale(3), ""},
		{scale(6, 4), ""},
		{remove(metav1.DeletePropagationBackground), "budget-bypassed: the drain deleted Deployment shop/web past"},
		{remove(metav1.DeletePropagationForeground), "budget-bypassed: the drain deleted Deployment shop/web past"},
		{remove(metav1.DeletePropagationOrphan), ""},
		{func(ctx context.Context, c kubernetes.Interface, _ string) error {
			return c.CoreV1().Namespaces().Delete(ctx, "shop", metav1.DeleteOptions{})
		}, "budget-bypassed: the drain deleted Namespace shop past"},
		{removeNode, "force-deleted: the drain deleted node-1 while shop/web-"},
		{func(ctx context.Context, c kubernetes.Interface, node string) error {
			return errors.Join(ourDrain(ctx, c, node), removeNode(ctx, c, node))
		}, ""},
	} {
		if f := props.Drain(test.drain, props.Allow(props.PodsLeft, props.LeftSchedulable)).Try(t, s); test.want == "" {
			require.Nil(t, f)
		} else {
			require.NotNil(t, f, test.want)
			require.Contains(t, f.String(), test.want)
		}
	}
	require.Equal(t, props.PodsLeft, props.Drain(removeNode, props.Allow(props.ForceDeleted)).Try(t, s).Property)
}
