package portable

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	typedpolicyv1 "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

const drainFinalizer = "example.com/hold"

// A drainBed is a bed with one node, which is to be drained.
type drainBed struct {
	*bed
	node string
	pods typedcorev1.PodInterface
}

func drainEverywhere(t *testing.T, f func(*testing.T, *drainBed)) {
	everywhere(t, func(t *testing.T, b *bed) {
		f(t, &drainBed{b, b.addNode("a", drainZone("a")), b.client.CoreV1().Pods(b.ns)})
	})
}

func drainZone(zone string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		n.Labels[corev1.LabelTopologyZone] = zone
		n.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	}
}

// drainOnKWOK is true where a test must play a container or a storage driver itself.
func drainOnKWOK() bool { return os.Getenv(kubeconfigVariable) != "" }

// drainForced lets bare pods go.
func drainForced() drain.Policy {
	return drain.Kubectl(drain.KubectlFlags{IgnoreDaemonSets: true, Force: true})
}

func (b *drainBed) drain(opts ...drain.Option) (*drain.Report, error) {
	return drain.Node(b.ctx, b.client, b.node, append([]drain.Option{drain.WithPolicy(drainForced()), drain.WithTimeout(2 * time.Minute)}, opts...)...)
}

// once calls f at the first poll of which when is true.
func (b *drainBed) once(when func(*drain.Report) bool, f func()) drain.Option {
	done := false
	b.t.Cleanup(func() { require.True(b.t, done, "the drain never got to the moment that the test is about") })
	return drain.WithProgress(func(r *drain.Report) {
		if !done && when(r) {
			done = true
			f()
		}
	})
}

func drainPod(r *drain.Report, name string) drain.PodReport {
	if i := slices.IndexFunc(r.Pods, func(p drain.PodReport) bool { return p.Name == name }); i >= 0 {
		return r.Pods[i]
	}
	return drain.PodReport{}
}

func (b *drainBed) ok(_ any, err error) {
	b.t.Helper()
	require.NoError(b.t, err)
}

func (b *drainBed) list(app string) []corev1.Pod {
	list, err := b.pods.List(b.ctx, metav1.ListOptions{LabelSelector: "app=" + app})
	require.NoError(b.t, err)
	return list.Items
}

func (b *drainBed) awaitRunning(app string, n int) {
	b.await(fmt.Sprint(n, " running pods of ", app), func() bool {
		return n == len(slices.DeleteFunc(b.list(app), func(p corev1.Pod) bool { return p.Status.Phase != corev1.PodRunning || p.DeletionTimestamp != nil }))
	})
}

// addPod runs a bare pod on the node.
func (b *drainBed) addPod(name string, edits ...func(*corev1.Pod)) {
	pod := sim.Pod(name, sim.InNamespace(b.ns), sim.OnNode(b.node))
	for _, edit := range edits {
		edit(pod)
	}
	b.ok(b.pods.Create(b.ctx, pod, metav1.CreateOptions{}))
	b.awaitRunning(name, 1)
}

// held keeps a pod terminating until it is released.
func (b *drainBed) held(pod *corev1.Pod) {
	pod.Finalizers = []string{drainFinalizer}
	b.t.Cleanup(func() { b.release(pod.Name) })
}

func (b *drainBed) release(name string) {
	_, _ = b.pods.Patch(context.Background(), name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}) // it may have gone
}

func (b *drainBed) addDeployment(name string, replicas int, edits ...func(*corev1.PodSpec)) {
	deployment := sim.Deployment(name, replicas, sim.InNamespace(b.ns))
	deployment.Spec.Template.Spec.NodeSelector = b.selector()
	for _, edit := range edits {
		edit(&deployment.Spec.Template.Spec)
	}
	b.ok(b.client.AppsV1().Deployments(b.ns).Create(b.ctx, deployment, metav1.CreateOptions{}))
	b.awaitRunning(name, replicas)
}

func (b *drainBed) budgets() typedpolicyv1.PodDisruptionBudgetInterface {
	return b.client.PolicyV1().PodDisruptionBudgets(b.ns)
}

// addBudget waits until the budget has counted so many healthy pods of the app.
func (b *drainBed) addBudget(name, app string, limit sim.BudgetLimit, healthy int32) {
	b.ok(b.budgets().Create(b.ctx, sim.Budget(name, limit, sim.InNamespace(b.ns), sim.Labeled("app", app)), metav1.CreateOptions{}))
	b.await("the budget's status", func() bool {
		got, err := b.budgets().Get(b.ctx, name, metav1.GetOptions{})
		return err == nil && got.Status.ObservedGeneration > 0 && got.Status.CurrentHealthy == healthy
	})
}

// addDatabase runs the StatefulSet db, with one member, on a ReadWriteOnce volume of zone a.
func (b *drainBed) addDatabase(source corev1.PersistentVolumeSource) *appsv1.StatefulSet {
	size, modes := corev1.ResourceList{"storage": resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volumes, claims := b.client.CoreV1().PersistentVolumes(), b.client.CoreV1().PersistentVolumeClaims(b.ns)
	b.ok(volumes.Create(b.ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: b.ns}, Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes, PersistentVolumeSource: source, StorageClassName: b.ns,
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"a"}}},
		}}}},
	}}, metav1.CreateOptions{}))
	b.t.Cleanup(func() { _ = volumes.Delete(context.Background(), b.ns, metav1.DeleteOptions{}) })
	b.ok(claims.Create(b.ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, StorageClassName: ptr.To(b.ns), VolumeName: b.ns,
	}}, metav1.CreateOptions{}))
	b.await("a bound claim", func() bool {
		claim, err := claims.Get(b.ctx, "data", metav1.GetOptions{})
		return err == nil && claim.Status.Phase == corev1.ClaimBound
	})
	db := sim.StatefulSet("db", 1, sim.InNamespace(b.ns), sim.Mounts("data", "/data"))
	db.Spec.Template.Spec.NodeSelector = b.selector()
	db, err := b.client.AppsV1().StatefulSets(b.ns).Create(b.ctx, db, metav1.CreateOptions{})
	require.NoError(b.t, err)
	b.awaitRunning("db", 1)
	return db
}

func (b *drainBed) getNode(name string) *corev1.Node {
	node, err := b.client.CoreV1().Nodes().Get(b.ctx, name, metav1.GetOptions{})
	require.NoError(b.t, err)
	return node
}

func (b *drainBed) setCordon(name string, on bool) {
	b.ok(b.client.CoreV1().Nodes().Patch(b.ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on), metav1.PatchOptions{FieldManager: "admin"}))
}

// beforeEviction has f called before each eviction that the bed's client makes.
func (b *drainBed) beforeEviction(f func()) { b.client = drainClient{b.client, f} }

type (
	drainClient struct {
		kubernetes.Interface
		before func()
	}
	drainPolicyClient struct {
		typedpolicyv1.PolicyV1Interface
		before func()
	}
	drainEvictions struct {
		typedpolicyv1.EvictionInterface
		before func()
	}
)

func (c drainClient) PolicyV1() typedpolicyv1.PolicyV1Interface {
	return drainPolicyClient{c.Interface.PolicyV1(), c.before}
}

func (c drainPolicyClient) Evictions(namespace string) typedpolicyv1.EvictionInterface {
	return drainEvictions{c.PolicyV1Interface.Evictions(namespace), c.before}
}

func (c drainEvictions) Evict(ctx context.Context, eviction *policyv1.Eviction) error {
	c.before()
	return c.EvictionInterface.Evict(ctx, eviction)
}
