package safety_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

const newImage = `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"new"}]}}}}`

func (b bed) patchStatus(pod, status string) {
	b.ok(b.Client().CoreV1().Pods("default").Patch(b.Context(), pod, types.MergePatchType, []byte(`{"status":`+status+`}`), metav1.PatchOptions{}, "status"))
}

func (b bed) start(objs ...runtime.Object) {
	b.must(b.Add(objs...))
	b.must(b.Settle())
}

func (b bed) deleteAs(actor, pod string, grace int64) {
	b.must(b.ClientFor(actor).CoreV1().Pods("default").Delete(b.Context(), pod, *metav1.NewDeleteOptions(grace)))
}

func TestAStatusThatGoesBackIsCaught(t *testing.T) {
	for want, statuses := range map[string][2]string{
		"pods-move-forward: Pod default/a: its phase went from Running to Pending": {`{"phase":"Running"}`, `{"phase":"Pending"}`},
		"from Failed to Running":          {`{"phase":"Failed"}`, `{"phase":"Running"}`},
		"container main went from 2 to 1": {`{"containerStatuses":[{"name":"main","restartCount":2}]}`, `{"containerStatuses":[{"name":"main","restartCount":1}]}`},
		"":                                {`{"phase":"Unknown"}`, `{"phase":"Running"}`},
	} {
		b := newBed(t, sim.WithAPIOnly())
		b.must(b.Add(sim.Pod("a")))
		b.patchStatus("a", statuses[0])
		b.patchStatus("a", statuses[1])
		b.expect(want)
	}
}

func TestAForcedDeletionThatLeavesTwoRunningIsCaught(t *testing.T) {
	const twice = "one-pod-per-identity: Pod default/db-0: it runs on"
	for _, test := range []struct {
		name, want string
		before     func(b bed, node string) error
	}{
		{"it stops at once", "", func(bed, string) error { return nil }},
		{"it ignores SIGTERM", twice, func(b bed, _ string) error { return b.Script(sim.Labeled("app", "db"), kubeletsim.IgnoresSIGTERM()) }},
		{"its kubelet is down", twice, bed.lose},
		{"its machine is gone", "", func(b bed, node string) error { return b.RemoveNode(node) }},
		{"its machine is off", "", func(b bed, node string) error {
			b.must(b.Reboot(node, time.Hour))
			return b.Advance(time.Minute)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := newBed(t)
			b.start(sim.StatefulSet("db", 1))
			b.must(test.before(b, b.Pods()[0].Spec.NodeName))
			b.must(b.Advance(time.Second))
			b.deleteAs("drainer", "db-0", 0)
			b.must(b.Settle())
			require.Len(t, b.Pods(sim.Ready), 1)
			if b.expect(test.want); test.want != "" {
				require.Equal(t, "drainer", b.Violations()[0].Write.Actor)
			}
		})
	}
}

func (b bed) lose(node string) error {
	b.must(b.StopKubelet(node))
	return b.Advance(6 * time.Minute)
}

// The built-in controller is broken by a hook that changes the sizes that it writes.
func TestADeploymentPastItsBoundsIsCaught(t *testing.T) {
	for want, resize := range map[string]func(isNew bool, size int32) int32{
		"which makes 8 pods where maxSurge allows 5":                 func(isNew bool, size int32) int32 { return map[bool]int32{true: 4, false: size}[isNew] },
		"which leaves 0 available pods where maxUnavailable needs 3": func(isNew bool, size int32) int32 { return map[bool]int32{true: size, false: 0}[isNew] },
		"": func(_ bool, size int32) int32 { return size },
	} {
		b := newBed(t)
		b.start(sim.Deployment("web", 4))
		b.must(b.Admit(reactors.Mutating("resize", func(r *reactors.Request[*appsv1.ReplicaSet]) error {
			r.Object.Spec.Replicas = ptr.To(resize(r.Object.Spec.Template.Spec.Containers[0].Image == "new", *r.Object.Spec.Replicas))
			return nil
		})))
		b.ok(b.Client().AppsV1().Deployments("default").Patch(b.Context(), "web", types.StrategicMergePatchType, []byte(newImage), metav1.PatchOptions{}))
		b.must(b.Settle())
		b.expect(want)
	}
}

func TestRecreateThatDoesNotWaitIsCaught(t *testing.T) {
	b := newBed(t, sim.WithoutControllers(reactors.DeploymentController))
	d := sim.Deployment("web", 2)
	d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	b.start(d, sim.ReplicaSet("old", 2, sim.OwnedBy(d)))
	b.start(sim.ReplicaSet("new", 2, sim.OwnedBy(d)))
	b.expect("before the old pods had stopped")
}

// createAs plays a controller that makes a pod.
func (b bed) createAs(actor, name, node string, owner metav1.Object, kind string) {
	pod := sim.Pod(name, sim.OnNode(node))
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	b.ok(b.ClientFor(actor).CoreV1().Pods("default").Create(b.Context(), pod, metav1.CreateOptions{}))
}

func TestAControllerThatReplacesTwoPodsAtOnceIsCaught(t *testing.T) {
	for _, test := range []struct{ kind, deleter, want string }{
		{"StatefulSet", "mine", "rollouts-within-bounds: StatefulSet default/db: mine deleted pod db-1 while db-2 was not Ready"},
		{"DaemonSet", "mine", "makes 2 nodes without one where its update strategy allows 1"},
		{"StatefulSet", "somebody", ""},
		{"DaemonSet", "somebody", ""},
	} {
		b := newBed(t, sim.WithoutControllers(reactors.StatefulSetController, reactors.DaemonSetController))
		b.start(sim.StatefulSet("db", 3), sim.DaemonSet("db"))
		owners := map[string]metav1.Object{"StatefulSet": sim.Get[*appsv1.StatefulSet](b.Cluster, "db"), "DaemonSet": sim.Get[*appsv1.DaemonSet](b.Cluster, "db")}
		for i := range 3 {
			b.createAs("mine", fmt.Sprint("db-", i), fmt.Sprint("node-", i+1), owners[test.kind], test.kind)
		}
		b.must(b.Settle())
		b.deleteAs(test.deleter, "db-2", 30)
		b.deleteAs(test.deleter, "db-1", 30)
		b.expect(test.want)
	}
}

func TestADaemonSetThatSurgesTooFarIsCaught(t *testing.T) {
	b, ds := newBed(t, sim.WithoutControllers(reactors.DaemonSetController)), sim.DaemonSet("agent")
	ds.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: ptr.To(intstr.FromInt32(1)), MaxUnavailable: ptr.To(intstr.FromInt32(0))}
	b.start(ds)
	for _, age := range []string{"old-", "new-"} {
		for _, node := range []string{"node-1", "node-2"} {
			b.createAs("mine", age+node, node, sim.Get[*appsv1.DaemonSet](b.Cluster, "agent"), "DaemonSet")
		}
		b.must(b.Settle())
	}
	b.expect("makes 2 nodes with two where maxSurge allows 1")
}

func (b bed) evict(pod corev1.Pod) {
	b.must(b.Client().CoreV1().Pods("default").EvictV1(b.Context(), &policyv1.Eviction{ObjectMeta: pod.ObjectMeta}))
}

func TestAnEvictionOnAFalseStatusIsCaught(t *testing.T) {
	b := newBed(t)
	b.start(sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(1)))
	b.ok(b.ClientFor("liar").PolicyV1().PodDisruptionBudgets("default").Patch(t.Context(), "web", types.MergePatchType,
		[]byte(`{"status":{"disruptionsAllowed":2}}`), metav1.PatchOptions{}, "status"))
	pods := b.Pods()
	b.evict(pods[0])
	b.expect("")
	b.evict(pods[1])
	b.expect("leaves 1 healthy of the 2 needed; the status that allowed it is by liar")
}

func TestAnEvictionOnAStatusThatIsAMomentOldIsNot(t *testing.T) {
	b := newBed(t)
	b.start(sim.Deployment("web", 3), sim.Budget("web", sim.MinAvailable(2)))
	pods := b.Pods()
	b.deleteAs("somebody", pods[0].Name, 30)
	b.evict(pods[1])
	b.expect("")
}

func TestMinimalFixturesRaiseNoAlarm(t *testing.T) {
	name := metav1.ObjectMeta{Name: "a", Namespace: "default"}
	b := newBed(t, sim.WithObjects(
		&corev1.Node{ObjectMeta: name}, &corev1.Pod{ObjectMeta: name}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: corev1.PodSpec{NodeName: "gone"}},
		&appsv1.Deployment{ObjectMeta: name}, &appsv1.ReplicaSet{ObjectMeta: name}, &appsv1.StatefulSet{ObjectMeta: name}, &appsv1.DaemonSet{ObjectMeta: name},
		&corev1.ReplicationController{ObjectMeta: name}, &policyv1.PodDisruptionBudget{ObjectMeta: name},
		sim.Deployment("web", 3), sim.StatefulSet("db", 2), sim.DaemonSet("agent"), sim.Job("job"), sim.Budget("web", sim.MaxUnavailable(1)),
		sim.Pod("leaving", sim.Terminating, sim.OnNode("node-1")), sim.Pod("orphan", sim.Ready, sim.OwnedBy(sim.ReplicaSet("missing", 1))),
	))
	b.bind("a", "a")
	b.must(props.Converge(b.Cluster))
	b.expect("")
}

func BenchmarkInvariants(b *testing.B) {
	for _, size := range []int{10, 5000} {
		for _, invariants := range [][]sim.Invariant{nil, props.Invariants()} {
			b.Run(fmt.Sprintf("pods=%d/invariants=%d", size, len(invariants)), func(b *testing.B) {
				for b.Loop() {
					c, err := sim.New(sim.WithNodes(2+size/25), sim.WithoutActions(), sim.WithInvariants(invariants...))
					require.NoError(b, err)
					require.NoError(b, c.Add(sim.Deployment("web", size, sim.Requests("cpu", "10m")), sim.Budget("web", sim.MaxUnavailable(1))))
					require.NoError(b, c.Settle())
					_, err = c.Client().AppsV1().Deployments("default").Patch(b.Context(), "web", types.StrategicMergePatchType, []byte(newImage), metav1.PatchOptions{})
					require.NoError(b, err)
					require.NoError(b, c.Settle())
					require.Empty(b, c.Violations())
					c.Close()
				}
			})
		}
	}
}
