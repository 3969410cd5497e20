package props_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	expectsNothing flaw = "creates a pod again before its cache shows the first"
	missesPodLoss  flaw = "replaces a pod only on a deletion that its watch saw"
)

func podOwnerBase() []runtime.Object {
	return []runtime.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Data: map[string]string{"key": "1"}}}
}

func checkPodOwner(f flaw) func(...props.Option) *props.Check {
	return func(opts ...props.Option) *props.Check {
		base := props.WithBounds(props.Bounds{Base: podOwnerBase()})
		return props.Controller(func(ctx context.Context, r *props.Run) error { return runPodOwner(ctx, r, f) }, append([]props.Option{base}, opts...)...)
	}
}

// runPodOwner keeps one pod with a generated name for the ConfigMap, on which it notes the pod's node.
func runPodOwner(ctx context.Context, r *props.Run, f flaw) error {
	factory := informers.NewSharedInformerFactoryWithOptions(r.Client, 0, informers.WithNamespace("default"))
	owners, pods := factory.Core().V1().ConfigMaps(), factory.Core().V1().Pods()
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(obj any) {
		if _, unseen := obj.(cache.DeletedFinalStateUnknown); !unseen || f != missesPodLoss {
			queue.Add("app")
		}
	}
	for _, informer := range []cache.SharedIndexInformer{owners.Informer(), pods.Informer()} {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }, DeleteFunc: enqueue}); err != nil {
			return err
		}
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	for {
		name, _ := queue.Get()
		if ctx.Err() != nil {
			return nil
		}
		if owner, err := owners.Lister().ConfigMaps("default").Get(name); err == nil {
			cached, _ := pods.Lister().List(labels.Everything())
			if syncPod(ctx, r, owner.DeepCopy(), cached, f) != nil {
				queue.AddRateLimited(name)
			}
		}
		queue.Done(name)
	}
}

func syncPod(ctx context.Context, r *props.Run, owner *corev1.ConfigMap, cached []*corev1.Pod, f flaw) error {
	owns := func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, owner) && pod.DeletionTimestamp == nil }
	if cached = slices.DeleteFunc(cached, func(pod *corev1.Pod) bool { return !owns(pod) }); len(cached) > 0 {
		if node := cached[0].Spec.NodeName; len(cached) == 1 && owner.Annotations["node"] != node {
			owner.Annotations = map[string]string{"node": node}
			_, err := r.Client.CoreV1().ConfigMaps("default").Update(ctx, owner, metav1.UpdateOptions{})
			return err
		}
		return nil
	}
	client := r.Client.CoreV1().Pods("default")
	if f != expectsNothing {
		list, err := client.List(ctx, metav1.ListOptions{})
		if err != nil || slices.ContainsFunc(list.Items, func(pod corev1.Pod) bool { return owns(&pod) }) {
			return err
		}
	}
	_, err := client.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "app-", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app:1"}}},
	}, metav1.CreateOptions{})
	return err
}

func TestFaultsHitAControllersOwnPods(t *testing.T) {
	s := props.Scenario{Objects: append(podOwnerBase(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}), Faults: []props.Fault{
		{Kind: props.WatchExpires, Calls: sim.Calls{Resource: "pods"}, When: props.When{After: 5 * time.Second}, For: 20 * time.Second},
		{Kind: props.ServerError, Calls: sim.Calls{Resource: "pods"}, When: props.When{After: 5 * time.Second}, For: 20 * time.Second},
		{Kind: props.PodDeleted, When: props.When{After: 6 * time.Second}, Target: props.AnyPod},
	}}
	require.Nil(t, checkPodOwner(flawless)().Try(t, s))
	f := checkPodOwner(missesPodLoss)().Try(t, s)
	require.NotNil(t, f)
	require.Contains(t, f.Message, "Pod default/app-*****: 1 without faults, 0 with them")

	result := checkPodOwner(flawless)(props.WithRuns(15), props.WithBounds(props.Bounds{Base: podOwnerBase(), FaultKinds: []props.FaultKind{props.PodDeleted}})).Find(t)
	require.Nil(t, result.Failure)
	require.Positive(t, result.Coverage.Situations["a fault hit: PodDeleted"])
}
