package kubectldrain

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	kubectl "k8s.io/kubectl/pkg/drain"

	"github.com/fakecluster/fakecluster/runners/drain"
)

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// randomPod varies all that kubectl looks at, and some of what only other tools do.
func randomPod(r *rand.Rand, name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: oneOf(r, "default", "kube-system"),
			Labels: oneOf(r, nil, map[string]string{"tier": "web"}, map[string]string{"tier": "db"}),
			Annotations: oneOf(r, nil, nil, nil, map[string]string{corev1.MirrorPodAnnotationKey: oneOf(r, "", "hash")},
				map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}),
		},
		Spec:   corev1.PodSpec{NodeName: "node"},
		Status: corev1.PodStatus{Phase: oneOf(r, corev1.PodRunning, corev1.PodRunning, corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed, corev1.PodUnknown, "")},
	}
	for i := range oneOf(r, 0, 1, 1, 1, 2) {
		kind := oneOf(r, [2]string{"apps/v1", "DaemonSet"}, [2]string{"apps/v1", "DaemonSet"}, [2]string{"example.com/v1", "DaemonSet"},
			[2]string{"apps/v1", "ReplicaSet"}, [2]string{"apps/v1", "StatefulSet"}, [2]string{"batch/v1", "Job"}, [2]string{"v1", "Node"})
		pod.OwnerReferences = append(pod.OwnerReferences, metav1.OwnerReference{
			APIVersion: kind[0], Kind: kind[1], Name: oneOf(r, "present", "present", "absent", "forbidden"),
			Controller: oneOf(r, nil, new(false), new(i == 0), new(true), new(true), new(true)),
		})
	}
	for i := range r.IntN(3) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: fmt.Sprint("v", i), VolumeSource: oneOf(r,
			corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: oneOf(r, "", corev1.StorageMediumMemory)}},
			corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{}})})
	}
	if r.IntN(4) == 0 {
		overdue := oneOf(r, -30*time.Second, 0, time.Minute, 60999*time.Millisecond, 61*time.Second, time.Hour)
		pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(-overdue)))
	}
	return pod
}

// kubectlActions returns the pods that kubectl would evict, or that block it. It skips the rest.
func kubectlActions(t *testing.T, helper *kubectl.Helper) map[string]drain.Action {
	list, errs := helper.GetPodsForDeletion("node")
	require.NotNil(t, list, errs)
	actions := map[string]drain.Action{}
	for _, pod := range list.Pods() {
		actions[pod.Name] = drain.Evict
	}
	for _, err := range errs { // "cannot delete WHY: namespace/name, namespace/name"
		text := err.Error()
		for pod := range strings.SplitSeq(text[strings.LastIndex(text, ": ")+2:], ", ") {
			_, name, _ := strings.Cut(pod, "/")
			actions[name] = drain.Block
		}
	}
	return actions
}

func TestKubectlPresetAgreesWithKubectl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // kubectl reads the clock, which stands still here
		r := rand.New(rand.NewPCG(1, 2))
		pods := make([]corev1.Pod, 10_000)
		for i := range pods {
			pods[i] = *randomPod(r, fmt.Sprint("pod-", i))
		}
		client := fake.NewSimpleClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}},
			&appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "present"}})
		client.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &corev1.PodList{Items: pods}, nil
		})
		client.PrependReactor("get", "daemonsets", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.(clienttesting.GetAction).GetName() == "forbidden", nil, apierrors.NewForbidden(appsv1.Resource("daemonsets"), "forbidden", errors.New("no"))
		})

		counts := map[string]int{}
		for bits := range 32 {
			helper := &kubectl.Helper{
				Ctx: t.Context(), Client: client, IgnoreAllDaemonSets: bits&1 != 0, Force: bits&2 != 0, DeleteEmptyDirData: bits&4 != 0,
				SkipWaitForDeleteTimeoutSeconds: bits >> 3 & 1 * 60, PodSelector: []string{"", "tier!=db"}[bits>>4],
			}
			selector, err := labels.Parse(helper.PodSelector)
			require.NoError(t, err)
			flags := drain.KubectlFlags{
				IgnoreDaemonSets: helper.IgnoreAllDaemonSets, Force: helper.Force, DeleteEmptyDirData: helper.DeleteEmptyDirData,
				SkipWaitForDeleteTimeout: time.Duration(helper.SkipWaitForDeleteTimeoutSeconds) * time.Second, PodSelector: selector,
			}
			want := kubectlActions(t, helper)

			plan, err := drain.Plan(t.Context(), client, "node", drain.WithPolicy(drain.Kubectl(flags)))

			require.ErrorIs(t, err, drain.ErrBlocked)
			require.Len(t, plan.Pods, len(pods))
			for i, pod := range plan.Pods {
				if action := cmp.Or(want[pod.Name], drain.Skip); pod.Action != action {
					t.Fatalf("with %+v, kubectl says %s and the preset %+v, of %v", flags, action, pod.Verdict, &pods[i])
				}
				counts[string(pod.Action)+" "+string(pod.Reason)]++
			}
			client.ClearActions()
		}

		t.Log(counts)
		for _, verdict := range []string{
			"Evict NoObjection", "Evict Finished", "Skip Mirror", "Skip DaemonSet", "Skip Overdue", "Skip Unselected",
			"Block DaemonSet", "Block OwnerMissing", "Block LookupFailed", "Block LocalStorage", "Block Unreplicated",
		} {
			require.Greater(t, counts[verdict], 1000, verdict)
		}
	})
}
