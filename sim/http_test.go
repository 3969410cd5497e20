package sim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	appsapply "k8s.io/client-go/applyconfigurations/apps/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/sim"
)

func TestAnInformerOverHTTPInABubble(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		factory := informers.NewSharedInformerFactory(c.RESTClientset(), 0)
		informer := factory.Core().V1().Pods().Informer()
		factory.Start(t.Context().Done())
		t.Cleanup(factory.Shutdown)
		for i := range 3 {
			require.NoError(t, c.Add(sim.Deployment(fmt.Sprint("web-", i), 2)))
			require.NoError(t, c.Settle())
			require.ElementsMatch(t, names[*corev1.Pod](c), informer.GetStore().ListKeys())
			require.Len(t, c.Pods(sim.Ready), 2*(i+1))
			require.NoError(t, c.Compact())
			time.Sleep(time.Hour) // in which the watch times out, and is renewed
		}
		require.Empty(t, c.Warnings())
	}, sim.WithNodes(1))
}

func TestWhatEndsAnHTTPWatch(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		client := c.RESTClientset()
		pods := client.CoreV1().Pods("default")
		lasts := func(ctx context.Context, options metav1.ListOptions) time.Duration {
			start := time.Now()
			w, err := pods.Watch(ctx, options)
			require.NoError(t, err)
			for event := range w.ResultChan() {
				require.Equal(t, watch.Error, event.Type)
			}
			return time.Since(start)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		require.Equal(t, time.Second, lasts(ctx, metav1.ListOptions{}))
		_, err := pods.Create(ctx, sim.Pod("a"), metav1.CreateOptions{})
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, c.Pods())

		seconds := int64(5)
		require.Equal(t, 5*time.Second, lasts(t.Context(), metav1.ListOptions{TimeoutSeconds: &seconds}))
		time.AfterFunc(time.Minute, c.Close)
		require.Equal(t, time.Minute, lasts(t.Context(), metav1.ListOptions{}))
	})
}

func TestHTTPCallsAfterClose(t *testing.T) {
	c := stepped(t)
	client := c.RESTClientset()
	c.Close()
	require.ErrorContains(t, createPod(t, client, "a"), "closed")
	_, err := c.RESTClientset().CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	require.ErrorContains(t, err, "closed")
	require.ErrorContains(t, c.Compact(), "closed")
	require.ErrorContains(t, c.Admit(), "closed")
}

func TestTheSeedDecidesTheTraceOfServerSideApply(t *testing.T) {
	story := func(t *testing.T, c *sim.Cluster) (lines []string) {
		for _, manager := range []string{"first", "second"} {
			config := c.RESTConfig()
			config.Impersonate.UserName = manager
			labels := map[string]string{"app": "web"}
			web := appsapply.Deployment("web", "default").WithSpec(appsapply.DeploymentSpec().WithReplicas(2).
				WithSelector(metaapply.LabelSelector().WithMatchLabels(labels)).
				WithTemplate(coreapply.PodTemplateSpec().WithLabels(labels).
					WithSpec(coreapply.PodSpec().WithContainers(coreapply.Container().WithName("web").WithImage(manager)))))
			applied, err := kubernetes.NewForConfigOrDie(config).AppsV1().Deployments("default").Apply(t.Context(), web, metav1.ApplyOptions{FieldManager: manager, Force: true})
			require.NoError(t, err)
			require.NotEmpty(t, applied.ManagedFields)
			for _, entry := range applied.ManagedFields {
				require.WithinRange(t, entry.Time.Time, epoch, c.Clock().Now())
			}
			require.NoError(t, c.Advance(time.Minute))
		}
		for _, entry := range c.Trace() {
			lines = append(lines, entry.String())
		}
		require.Contains(t, strings.Join(lines, "\n"), " second ")
		return append(lines, dump[*appsv1.Deployment](t, c), dump[*corev1.Pod](t, c))
	}
	want := story(t, stepped(t, sim.WithNodes(2), sim.WithSeed(7)))
	require.Equal(t, want, story(t, stepped(t, sim.WithNodes(2), sim.WithSeed(7))))
	require.NotEqual(t, want, story(t, stepped(t, sim.WithNodes(2), sim.WithSeed(8))))
	sim.Test(t, func(t *testing.T, c *sim.Cluster) { require.Equal(t, want, story(t, c)) }, sim.WithNodes(2), sim.WithSeed(7))
}
