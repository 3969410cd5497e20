package portable

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

// workloadSetStatus writes the status of a pod that has no kubelet.
func (b *bed) workloadSetStatus(name string, edit func(*corev1.PodStatus)) {
	pods := b.client.CoreV1().Pods(b.ns)
	require.NoError(b.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod, err := pods.Get(b.ctx, name, metav1.GetOptions{})
		if err == nil {
			edit(&pod.Status)
			_, err = pods.UpdateStatus(b.ctx, pod, metav1.UpdateOptions{})
		}
		return err
	}))
}

func workloadRunning(ready corev1.ConditionStatus) func(*corev1.PodStatus) {
	return func(s *corev1.PodStatus) {
		s.Phase, s.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
	}
}

// workloadOnce runs f between two polls, after the first for which when holds.
func workloadOnce(when func(runners.StartupStatus) bool, f func()) runners.Option {
	done := false
	return runners.WithProgress(func(s runners.StartupStatus) {
		if !done && when(s) {
			done = true
			f()
		}
	})
}

func workloadHas(n int) func(runners.StartupStatus) bool {
	return func(s runners.StartupStatus) bool { return s.Created == n }
}

// workloadWithHelpers has an init container, a sidecar and a main container, and is never scheduled.
func (b *bed) workloadWithHelpers() *corev1.Pod {
	pod := b.workloadPod("web")
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
	pod.Spec.Containers[0].Name = "main"
	pod.Spec.InitContainers = []corev1.Container{
		{Name: "init", Image: "v1"}, {Name: "sidecar", Image: "v1", RestartPolicy: ptr.To(corev1.ContainerRestartPolicyAlways)},
	}
	return pod
}

func TestOldFaultInitAndSidecarRestartsAreMissed(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		restart := workloadOnce(workloadHas(1), func() {
			b.workloadSetStatus("web-0", func(s *corev1.PodStatus) {
				s.InitContainerStatuses = []corev1.ContainerStatus{{Name: "init", RestartCount: 1}, {Name: "sidecar", RestartCount: 2}}
			})
		})
		var logs []string
		dump := runners.WithLogDump(func(_ context.Context, pod *corev1.Pod, container string) {
			logs = append(logs, pod.Name+"/"+container)
		})

		status, err := runners.StartPods(b.ctx, b.client, b.workloadWithHelpers(), 1, workloadOptions(restart, dump, runners.WithMaxRestarts(2))...)

		require.ErrorIs(t, err, runners.ErrTooManyRestarts)
		require.Equal(t, 3, status.Restarts)
		require.Equal(t, []string{"web-0/init", "web-0/sidecar"}, logs)
	})
}

func TestCase21StartedSidecarAndCrashLoopingMain(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		crash := workloadOnce(workloadHas(1), func() {
			b.workloadSetStatus("web-0", func(s *corev1.PodStatus) {
				workloadRunning(corev1.ConditionFalse)(s)
				s.InitContainerStatuses = []corev1.ContainerStatus{
					{Name: "init", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}},
					{Name: "sidecar", Started: ptr.To(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
				}
				s.ContainerStatuses = []corev1.ContainerStatus{
					{Name: "main", RestartCount: 6, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}},
				}
			})
		})

		status, err := runners.StartPods(b.ctx, b.client, b.workloadWithHelpers(), 1, workloadOptions(crash)...)

		require.ErrorIs(t, err, runners.ErrTooManyRestarts)
		require.Equal(t, runners.StartupStatus{Expected: 1, Created: 1, RunningNotReady: 1, Restarts: 6, Reasons: map[string]int{"CrashLoopBackOff": 1}}, status)
	})
}

func TestCase22AllRunningNoneReady(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		w := b.workload(runners.ReplicationController, "web", 3)
		pods := b.workloadHeld(w)
		for _, pod := range pods {
			b.workloadSetStatus(pod.Name, workloadRunning(corev1.ConditionFalse))
		}
		status, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions(runners.WithTimeout(time.Second))...)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "0 of 3 ready, 3 running but not ready")
		require.Equal(t, 3, status.RunningNotReady)

		for _, pod := range pods {
			b.workloadSetStatus(pod.Name, workloadRunning(corev1.ConditionTrue))
		}
		_, err = runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions()...)
		require.NoError(t, err)
	})
}

func TestCase23FailedPodsBesideLiveOnes(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		w := b.workload(runners.ReplicaSet, "web", 2)
		for _, pod := range b.workloadHeld(w) {
			b.workloadSetStatus(pod.Name, func(s *corev1.PodStatus) { s.Phase = corev1.PodFailed })
		}
		b.addNode("a", func(node *corev1.Node) { node.Labels[workloadHoldLabel] = b.ns })

		status, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions()...)

		require.NoError(t, err)
		require.Equal(t, runners.StartupStatus{Expected: 2, Created: 2, Ready: 2, Inactive: 2}, status)
	})
}

func TestCase24RolloutWithSurge(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		w := b.workload(runners.Deployment, "web", 2)
		w.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("4")} // a surge pod needs another node
		b.workloadRun(w)
		b.workloadSetImage(runners.Deployment, "v2")
		surged := false
		makeRoom := workloadOnce(func(s runners.StartupStatus) bool { return s.Waiting == 1 && s.Ready == 0 }, func() {
			all := runners.Startup(b.workloadPods(""), 2)
			surged = all.Created == 3 && all.Ready == 2
			b.addNode("b")
		})

		status, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions(makeRoom)...)

		require.NoError(t, err)
		require.True(t, surged)
		require.Equal(t, 2, status.Ready)
		require.Equal(t, []string{"v2", "v2"}, b.workloadImages())
	})
}

func TestOldFaultVolumesOverwriteEachOther(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		meta := metav1.ObjectMeta{Name: "app.conf"}
		_, err := b.client.CoreV1().Secrets(b.ns).Create(b.ctx, &corev1.Secret{ObjectMeta: meta}, metav1.CreateOptions{})
		require.NoError(t, err)
		_, err = b.client.CoreV1().ConfigMaps(b.ns).Create(b.ctx, &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{})
		require.NoError(t, err)
		w := b.workload(runners.Deployment, "web", 1)
		w.Secrets, w.ConfigMaps = []string{"app.conf"}, []string{"app.conf"}
		w.Volumes, w.VolumeMounts = []corev1.Volume{{Name: "secrets"}}, []corev1.VolumeMount{{Name: "secrets", MountPath: "/tmp"}}

		b.workloadRun(w)

		spec := b.workloadPods("")[0].Spec
		at := func(path string) corev1.Volume {
			mounts := spec.Containers[0].VolumeMounts
			mount := mounts[slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == path })]
			return spec.Volumes[slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		}
		require.NotNil(t, at("/tmp").EmptyDir)
		require.Equal(t, "app.conf", at("/secrets/app.conf").Secret.SecretName)
		require.Equal(t, "app.conf", at("/configmaps/app.conf").ConfigMap.Name)
	})
}

func TestOldFaultAffinityAndProbesReachOneKind(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		node := b.addNode("b")
		probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}, PeriodSeconds: 1}
		for i, kind := range workloadKinds {
			w := b.workload(kind, strings.ToLower(string(kind)), 1)
			w.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}},
				}}},
			}}}
			w.ReadinessProbe, w.LivenessProbe, w.StartupProbe = probe, probe, probe
			w.Command, w.Args, w.Env = []string{"serve"}, []string{"-v"}, []corev1.EnvVar{{Name: "A", Value: "b"}}
			w.Labels, w.Selector, w.Annotations = map[string]string{"tier": "web"}, map[string]string{"id": w.Name}, map[string]string{"note": "x"}
			w.Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8000 + int32(i), Protocol: corev1.ProtocolTCP}}
			w.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("1")}
			w.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
			w.PriorityClassName, w.DNSPolicy = "system-cluster-critical", corev1.DNSDefault

			b.workloadRun(w)

			pods := b.workloadPods("tier=web,id=" + w.Name)
			require.Len(t, pods, 1, kind)
			spec, main := pods[0].Spec, pods[0].Spec.Containers[0]
			require.Equal(t, []any{node, w.NodeSelector, w.PriorityClassName, w.DNSPolicy, w.Tolerations[0], "x"},
				[]any{spec.NodeName, spec.NodeSelector, spec.PriorityClassName, spec.DNSPolicy, spec.Tolerations[0], pods[0].Annotations["note"]}, kind)
			require.Equal(t, []any{w.Command, w.Args, w.Env, w.Ports, "1"}, []any{main.Command, main.Args, main.Env, main.Ports, main.Resources.Requests.Cpu().String()}, kind)
			require.NotNil(t, spec.Affinity, kind)
			for _, got := range []*corev1.Probe{main.ReadinessProbe, main.LivenessProbe, main.StartupProbe} {
				require.Equal(t, probe.ProbeHandler, got.ProbeHandler, kind)
			}
		}
	})
}

func TestOldFaultDaemonSetIsAwaitedWhereItCannotRun(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("plain")
		b.addNode("cordoned", func(node *corev1.Node) { node.Spec.Unschedulable = true })
		b.addNode("tainted", func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		})
		b.addNode("unselected", func(node *corev1.Node) { node.Labels[poolLabel] = b.ns + "-other" })

		require.Equal(t, runners.StartupStatus{Expected: 2, Created: 2, Ready: 2}, b.workloadRun(b.workload(runners.DaemonSet, "agent", 0)))
	})
}

func TestOldFaultQuickJobIsNeverSeenToStart(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		for name, ttl := range map[string]*int32{"kept": nil, "removed": ptr.To[int32](0)} {
			job := sim.Job(name, sim.InNamespace(b.ns))
			job.Spec.Template.Spec.NodeSelector, job.Spec.TTLSecondsAfterFinished = b.selector(), ttl
			miss := workloadOnce(func(runners.StartupStatus) bool { return true }, func() {
				b.await("the Job's end", func() bool {
					got, err := b.client.BatchV1().Jobs(b.ns).Get(b.ctx, name, metav1.GetOptions{})
					return err != nil || ttl == nil && slices.ContainsFunc(got.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobComplete })
				})
			})

			_, _, err := runners.RunObject(b.ctx, b.client, job, workloadOptions(miss)...)

			require.NoError(t, err, name)
		}
	})
}

func TestOldFaultPodReplacedBetweenPollsGoesUnnoticed(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		w := b.workload(runners.StatefulSet, "db", 1)
		first := b.workloadHeld(w)[0]
		var second corev1.Pod
		replace := workloadOnce(workloadHas(1), func() {
			require.NoError(t, b.client.CoreV1().Pods(b.ns).Delete(b.ctx, "db-0", metav1.DeleteOptions{}))
			b.await("a new db-0", func() bool {
				for _, second = range b.workloadPods("") {
					if second.UID != first.UID {
						return true
					}
				}
				return false
			})
		})

		_, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions(replace)...)

		var diff *runners.PodDiffError
		require.ErrorAs(t, err, &diff)
		require.ErrorIs(t, err, runners.ErrLostPods)
		require.Equal(t, []runners.PodID{{Name: "db-0", UID: first.UID}}, diff.Lost)
		require.Equal(t, []runners.PodID{{Name: "db-0", UID: second.UID}}, diff.Added)
	})
}

func TestOldFaultWaitPassesOnThePodsSeenSoFar(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		quotas := b.client.CoreV1().ResourceQuotas(b.ns)
		_, err := quotas.Create(b.ctx, &corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Name: "one"}, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"pods": resource.MustParse("1")}},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		b.await("the quota's status", func() bool {
			quota, err := quotas.Get(b.ctx, "one", metav1.GetOptions{})
			return err == nil && len(quota.Status.Used) > 0
		})
		w := b.workload(runners.ReplicationController, "web", 1)
		b.workloadRun(w)

		status, err := runners.Scale(b.ctx, b.client, w.Ref(), 2, workloadOptions(runners.WithTimeout(5*time.Second))...)

		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "exceeded quota")
		require.Equal(t, runners.StartupStatus{Expected: 2, Created: 1, Ready: 1}, status)
	})
}

func TestOldFaultNilLabelsPanic(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		w := b.workload(runners.ReplicationController, "web", 1)
		require.Equal(t, 1, b.workloadRun(w).Ready)
		require.Nil(t, w.Labels)

		pod := b.workloadPod("bare")
		pod.Labels = nil
		status, err := runners.StartPods(b.ctx, b.client, pod, 2, workloadOptions()...)
		require.NoError(t, err)
		require.Equal(t, runners.StartupStatus{Expected: 2, Created: 2, Ready: 2}, status)
		require.Nil(t, pod.Labels)
	})
}

func TestOldFaultDiffsComeInMapOrder(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		w := b.workload(runners.ReplicaSet, "web", 12)
		var want []runners.PodID
		for _, pod := range b.workloadHeld(w) { // a list comes by name
			want = append(want, runners.PodID{Name: pod.Name, UID: pod.UID})
		}
		remove := workloadOnce(workloadHas(12), func() {
			require.NoError(t, b.client.CoreV1().Pods(b.ns).DeleteCollection(b.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
			b.await("new pods", func() bool { return len(b.workloadPods("")) == 12 })
		})

		_, err := runners.Wait(b.ctx, b.client, w.Ref(), workloadOptions(remove)...)

		var diff *runners.PodDiffError
		require.ErrorAs(t, err, &diff)
		require.Equal(t, want, diff.Lost)
		require.Len(t, diff.Added, 12)
		require.True(t, slices.IsSortedFunc(diff.Added, func(a, b runners.PodID) int { return strings.Compare(a.Name, b.Name) }))
	})
}

func TestWorkloadCountsOnlyItsOwnPods(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		twin := b.workload(runners.ReplicaSet, "twin", 2)
		twin.Labels = map[string]string{"app": "web"}
		b.workloadRun(twin)
		w := b.workload(runners.ReplicaSet, "web", 2)
		obj, err := w.Object()
		require.NoError(t, err)
		obj.(*appsv1.ReplicaSet).Spec.Template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}

		_, status, err := runners.RunObject(b.ctx, b.client, obj, workloadOptions(runners.WithTimeout(2*time.Second))...)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.Zero(t, status.Ready)

		require.NoError(t, runners.Stop(b.ctx, b.client, w.Ref(), workloadOptions()...))
		require.Len(t, b.workloadPods(""), 2)
	})
}
