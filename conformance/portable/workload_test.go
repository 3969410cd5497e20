package portable

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

var workloadKinds = []runners.Kind{
	runners.ReplicationController, runners.ReplicaSet, runners.Deployment, runners.Job, runners.DaemonSet, runners.StatefulSet,
}

func workloadOptions(more ...runners.Option) []runners.Option {
	return append([]runners.Option{runners.WithPollInterval(200 * time.Millisecond), runners.WithTimeout(3 * time.Minute)}, more...)
}

func (b *bed) workload(kind runners.Kind, name string, replicas int32) runners.Workload {
	return runners.Workload{Kind: kind, Namespace: b.ns, Name: name, Replicas: replicas, Image: "v1", NodeSelector: b.selector()}
}

func (b *bed) workloadRun(w runners.Workload) runners.StartupStatus {
	b.t.Helper()
	status, err := runners.Run(b.ctx, b.client, w, workloadOptions()...)
	require.NoError(b.t, err)
	return status
}

func (b *bed) workloadPods(selector string) []corev1.Pod {
	list, err := b.client.CoreV1().Pods(b.ns).List(b.ctx, metav1.ListOptions{LabelSelector: selector})
	require.NoError(b.t, err)
	return list.Items
}

func (b *bed) workloadPod(name string) *corev1.Pod {
	pod := sim.Pod(name, sim.InNamespace(b.ns))
	pod.Spec.NodeSelector = b.selector()
	return pod
}

func TestWorkloadRunScaleStop(t *testing.T) {
	for _, kind := range workloadKinds {
		t.Run(string(kind), func(t *testing.T) {
			everywhere(t, func(t *testing.T, b *bed) {
				b.addNode("a")
				b.addNode("b")
				w := b.workload(kind, "web", 2)
				neighbour := b.workloadPod("neighbour")
				neighbour.Labels = nil
				_, err := runners.RunPod(b.ctx, b.client, neighbour, workloadOptions()...)
				require.NoError(t, err)

				status := b.workloadRun(w)
				require.Equal(t, 2, status.Ready+status.Inactive)
				_, err = runners.Run(b.ctx, b.client, w)
				require.True(t, apierrors.IsAlreadyExists(err), "%v", err)

				for _, n := range []int32{4, 1, 0, 2} {
					status, err = runners.Scale(b.ctx, b.client, w.Ref(), n, workloadOptions()...)
					if kind == runners.DaemonSet {
						require.ErrorContains(t, err, "cannot be scaled")
						continue
					}
					require.NoError(t, err)
					if kind != runners.Job {
						require.Equal(t, []int{int(n), int(n)}, []int{status.Ready, status.Created})
					}
				}

				require.NoError(t, runners.Stop(b.ctx, b.client, w.Ref(), workloadOptions()...))
				require.Len(t, b.workloadPods(""), 1)
				_, err = runners.Wait(b.ctx, b.client, w.Ref())
				require.True(t, apierrors.IsNotFound(err), "%v", err)
				require.NoError(t, runners.Stop(b.ctx, b.client, w.Ref()))
			})
		})
	}
}

func TestWorkloadStopNamesAFinalizerAndResumes(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		w := b.workload(runners.Deployment, "web", 1)
		name := b.workloadHeld(w)[0].Name
		setFinalizers := func(list string) {
			_, err := b.client.CoreV1().Pods(b.ns).Patch(b.ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":`+list+`}}`), metav1.PatchOptions{})
			require.NoError(t, err)
		}
		setFinalizers(`["example.com/hold"]`)

		err := runners.Stop(b.ctx, b.client, w.Ref(), workloadOptions(runners.WithTimeout(2*time.Second))...)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "held by example.com/hold")

		setFinalizers("null")
		require.NoError(t, runners.Stop(b.ctx, b.client, w.Ref(), workloadOptions()...))
		require.Empty(t, b.workloadPods(""))
	})
}

// workloadHoldLabel, with the bed's namespace for its value, makes a node fit the pods of workloadHeld.
const workloadHoldLabel = "example.com/held"

// workloadHeld starts a workload whose pods fit no node, so that their status is the test's to write.
func (b *bed) workloadHeld(w runners.Workload) []corev1.Pod {
	w.NodeSelector = map[string]string{workloadHoldLabel: b.ns}
	_, err := runners.Run(b.ctx, b.client, w, workloadOptions(runners.WithStallTimeout(time.Millisecond))...)
	require.ErrorIs(b.t, err, runners.ErrNoProgress)
	var pods []corev1.Pod
	b.await("unschedulable pods", func() bool {
		pods = b.workloadPods("")
		return len(pods) == int(w.Replicas) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return len(pod.Status.Conditions) == 0 })
	})
	return pods
}

func (b *bed) workloadSetImage(kind runners.Kind, image string) {
	apps, options := b.client.AppsV1(), metav1.PatchOptions{}
	patch := []byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"` + image + `"}]`)
	var err error
	switch kind {
	case runners.Deployment:
		_, err = apps.Deployments(b.ns).Patch(b.ctx, "web", types.JSONPatchType, patch, options)
	case runners.DaemonSet:
		_, err = apps.DaemonSets(b.ns).Patch(b.ctx, "web", types.JSONPatchType, patch, options)
	default:
		_, err = apps.StatefulSets(b.ns).Patch(b.ctx, "web", types.JSONPatchType, patch, options)
	}
	require.NoError(b.t, err)
}

func (b *bed) workloadImages() (images []string) {
	for _, pod := range b.workloadPods("app=web") {
		if pod.DeletionTimestamp == nil {
			images = append(images, pod.Spec.Containers[0].Image)
		}
	}
	return images
}

func TestWorkloadUpdatesAndRollbacksAreNoFaults(t *testing.T) {
	for name, test := range map[string]struct {
		kind runners.Kind
		edit func(runtime.Object)
		want []string
	}{
		"rolling": {kind: runners.Deployment},
		"recreate": {kind: runners.Deployment, edit: func(o runtime.Object) {
			o.(*appsv1.Deployment).Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		}},
		"daemonset":   {kind: runners.DaemonSet},
		"statefulset": {kind: runners.StatefulSet},
		"partition": {kind: runners.StatefulSet, want: []string{"v1", "v2"}, edit: func(o runtime.Object) {
			one := int32(1)
			o.(*appsv1.StatefulSet).Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
				Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &one},
			}
		}},
		"on delete": {kind: runners.DaemonSet, want: []string{"v1", "v1"}, edit: func(o runtime.Object) {
			o.(*appsv1.DaemonSet).Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
		}},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, b *bed) {
				b.addNode("a")
				b.addNode("b")
				w := b.workload(test.kind, "web", 2)
				obj, err := w.Object()
				require.NoError(t, err)
				if test.edit != nil {
					test.edit(obj)
				}
				_, _, err = runners.RunObject(b.ctx, b.client, obj, workloadOptions()...)
				require.NoError(t, err)

				for _, image := range []string{"v2", "v1"} {
					b.workloadSetImage(test.kind, image)
					status, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions(runners.WithPollInterval(20*time.Millisecond))...)
					require.NoError(t, err)
					require.Equal(t, 2, status.Ready)
					want := []string{image, image}
					if image == "v2" && test.want != nil {
						want = test.want
					}
					require.Equal(t, want, b.workloadImages())
				}
			})
		})
	}
}

func TestWorkloadStallSaysWhy(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		w := b.workload(runners.ReplicaSet, "big", 2)
		w.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("5")}
		status, err := runners.Run(b.ctx, b.client, w, workloadOptions(runners.WithStallTimeout(10*time.Second))...)
		var stall *runners.StallError
		require.ErrorAs(t, err, &stall)
		require.ErrorContains(t, err, "1 of 2 ready, 1 waiting for a node")
		require.ErrorContains(t, err, "1 Insufficient cpu")
		require.Equal(t, status, stall.Status)
	})
}

func TestWorkloadBarePods(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		node := b.addNode("a")
		status, err := runners.StartPods(b.ctx, b.client, b.workloadPod("load"), 3, workloadOptions()...)
		require.NoError(t, err)
		require.Equal(t, runners.StartupStatus{Expected: 3, Created: 3, Ready: 3}, status)
		require.Equal(t, 3, runners.Latency(b.workloadPods("")).Total.Count)

		_, err = runners.StartPods(b.ctx, b.client, b.workloadPod("load"), 5)
		require.True(t, apierrors.IsAlreadyExists(err), "%v", err)
		require.Len(t, b.workloadPods(""), 3)

		pod := b.workloadPod("load")
		pod.Name, pod.GenerateName = "", "load-"
		for range 2 {
			got, err := runners.RunPod(b.ctx, b.client, pod, workloadOptions()...)
			require.NoError(t, err)
			require.Equal(t, node, got.Spec.NodeName)
			require.Regexp(t, `^load-[0-9a-f]{8}$`, got.Name)
			status, err = runners.StartPods(b.ctx, b.client, pod, 2, workloadOptions()...)
			require.NoError(t, err)
			require.Equal(t, 2, status.Ready)
		}
		require.Len(t, b.workloadPods(""), 9)
	})
}
