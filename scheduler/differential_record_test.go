package scheduler_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
)

// kubeconfigVariable names a disposable cluster with no nodes. KUBECONFIG is never used.
const kubeconfigVariable = "FAKECLUSTER_CONFORMANCE_KUBECONFIG"

// TestRecordRandomClusters puts every probe to a real scheduler, and writes down its answers.
func TestRecordRandomClusters(t *testing.T) {
	r := recorder{t: t, ctx: context.Background(), client: disposableCluster(t)}
	version, err := r.client.Discovery().ServerVersion()
	require.NoError(t, err)
	shared := newSurroundings()
	r.addClasses()
	r.addSurroundings(shared)
	lines := []string{"# Recorded from Kubernetes " + version.GitVersion + ". Do not edit."}
	for seed := range randomClusters {
		c := drawCluster(seed)
		lines = append(lines, clusterHeading(t, seed, shared, c))
		require.True(t, t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := recorder{t: t, ctx: r.ctx, client: r.client, owners: map[string]types.UID{}}
			r.addCluster(c)
			for _, probe := range c.Probes {
				r.awaitScheduler(c.Nodes[0].Name, probe.Name)
				r.requireUndisturbed(c)
				lines = append(lines, r.ask(probe))
			}
		}))
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(randomRecording), 0o755))
	require.NoError(t, os.WriteFile(randomRecording, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

func disposableCluster(t *testing.T) kubernetes.Interface {
	path := os.Getenv(kubeconfigVariable)
	if path == "" {
		t.Skipf("set %s to use a real cluster", kubeconfigVariable)
	}
	file, err := clientcmd.LoadFromFile(path)
	require.NoError(t, err)
	require.NoError(t, clientcmd.ResolveLocalPaths(file))
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	require.NoError(t, err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return kubernetes.NewForConfigOrDie(config)
}

type recorder struct {
	t      *testing.T
	ctx    context.Context
	client kubernetes.Interface
	owners map[string]types.UID // by the name of the ReplicaSet
}

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

var deleteAtOnce = metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)}

// createForTest creates an object that goes when the test ends.
func createForTest[T metav1.Object](r recorder, client creator[T], object T) T {
	created, err := client.Create(r.ctx, object, metav1.CreateOptions{})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = client.Delete(r.ctx, object.GetName(), deleteAtOnce) })
	return created
}

func (r recorder) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "timed out waiting for %s", what)
	}
}

func (r recorder) addClasses() {
	for _, value := range drawnPriorities {
		for _, policy := range []corev1.PreemptionPolicy{corev1.PreemptLowerPriority, corev1.PreemptNever} {
			createForTest(r, r.client.SchedulingV1().PriorityClasses(), &schedulingv1.PriorityClass{
				ObjectMeta: metav1.ObjectMeta{Name: priorityClassName(value, policy)}, Value: value, PreemptionPolicy: &policy,
			})
		}
	}
	createForTest(r, r.client.NodeV1().RuntimeClasses(), &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: drawnRuntimeClass}, Handler: "runc", Overhead: &nodev1.Overhead{PodFixed: drawnOverhead},
	})
}

func (r recorder) addSurroundings(s surroundings) {
	core := r.client.CoreV1()
	for _, ns := range s.Namespaces {
		createForTest(r, core.Namespaces(), ns)
		r.await("a service account", func() bool {
			_, err := core.ServiceAccounts(ns.Name).Get(r.ctx, "default", metav1.GetOptions{})
			return err == nil
		})
	}
	for _, volume := range s.Volumes {
		createForTest(r, core.PersistentVolumes(), volume)
	}
	for _, claim := range s.Claims {
		claim = claim.DeepCopy()
		claim.Annotations = nil // the binder's to write
		createForTest(r, core.PersistentVolumeClaims(claim.Namespace), claim)
	}
	for _, claim := range s.Claims {
		r.await("a claim", func() bool {
			now, err := core.PersistentVolumeClaims(claim.Namespace).Get(r.ctx, claim.Name, metav1.GetOptions{})
			return err == nil && now.Status.Phase == claim.Status.Phase
		})
	}
}

func (r recorder) addCluster(c drawnCluster) {
	core := r.client.CoreV1()
	for _, service := range c.Services {
		createForTest(r, core.Services(service.Namespace), service)
	}
	for _, set := range c.ReplicaSets {
		sets := r.client.AppsV1().ReplicaSets(set.Namespace)
		r.owners[set.Name] = createForTest(r, sets, set).UID
		require.NoError(r.t, sets.Delete(r.ctx, set.Name, metav1.DeleteOptions{}))
		r.t.Cleanup(func() {
			_, _ = sets.Patch(r.ctx, set.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		})
	}
	for _, node := range c.Nodes {
		// KWOK leaves a node and its pods alone while somebody else holds its lease.
		createForTest(r, r.client.CoordinationV1().Leases(corev1.NamespaceNodeLease), &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("differential"), LeaseDurationSeconds: ptr.To[int32](3600), RenewTime: ptr.To(metav1.NowMicro())},
		})
		createForTest(r, core.Nodes(), node)
	}
	for _, pod := range c.Bound {
		r.addPod(pod)
		if pod.DeletionTimestamp != nil {
			require.NoError(r.t, core.Pods(pod.Namespace).Delete(r.ctx, pod.Name, metav1.DeleteOptions{}))
		}
	}
	r.await("these nodes alone, with their own taints alone", func() bool {
		list, err := core.Nodes().List(r.ctx, metav1.ListOptions{})
		return err == nil && slices.EqualFunc(list.Items, c.Nodes, func(got corev1.Node, want *corev1.Node) bool {
			return slices.EqualFunc(got.Spec.Taints, want.Spec.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) })
		})
	})
}

// addPod also checks that the replay gives the scheduler what the API server does.
func (r recorder) addPod(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.DeletionTimestamp = nil
	for i, owner := range pod.OwnerReferences {
		pod.OwnerReferences[i].UID = r.owners[owner.Name]
	}
	created := createForTest(r, r.client.CoreV1().Pods(pod.Namespace), pod)
	require.Empty(r.t, cmp.Diff(asStored(pod).Spec, created.Spec, cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(corev1.Container{}, "VolumeMounts", "TerminationMessagePath", "TerminationMessagePolicy", "ImagePullPolicy"),
		cmpopts.IgnoreFields(corev1.PodSpec{}, "Volumes", "Tolerations", "RestartPolicy", "TerminationGracePeriodSeconds", "DNSPolicy",
			"ServiceAccountName", "DeprecatedServiceAccount", "SecurityContext", "EnableServiceLinks")))
	return created
}

// awaitScheduler returns once the scheduler has seen all earlier writes to nodes and pods. It labels a
// node, and offers pods that fit nowhere until one is refused for a reason that needs the label.
func (r recorder) awaitScheduler(node, mark string) {
	const key = "example.com/sentinel"
	_, err := r.client.CoreV1().Nodes().Patch(r.ctx, node, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, key, mark), metav1.PatchOptions{})
	require.NoError(r.t, err)
	r.await("the scheduler's cache", func() bool {
		sentinel, err := r.client.CoreV1().Pods(drawnNamespaces[0]).Create(r.ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "sentinel-"},
			Spec: corev1.PodSpec{
				NodeSelector: map[string]string{key: mark},
				Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
				Containers:   []corev1.Container{{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Limits: quantities(key, "1")}}},
			},
		}, metav1.CreateOptions{})
		require.NoError(r.t, err)
		return strings.Contains(r.firstAnswer(sentinel), key)
	})
}

// requireUndisturbed checks that nothing has removed a bound pod, or ended it.
func (r recorder) requireUndisturbed(c drawnCluster) {
	list, err := r.client.CoreV1().Pods("").List(r.ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending", ResourceVersion: "0"})
	require.NoError(r.t, err)
	for _, want := range c.Bound {
		require.True(r.t, slices.ContainsFunc(list.Items, func(got corev1.Pod) bool {
			return got.Name == want.Name && (got.DeletionTimestamp == nil) == (want.DeletionTimestamp == nil)
		}), "%s is no longer as it was drawn", want.Name)
	}
}

func (r recorder) ask(probe *corev1.Pod) string { return r.firstAnswer(r.addPod(probe)) }

// firstAnswer returns the outcome of the first attempt at a pod as a line of the recording, and deletes the pod.
func (r recorder) firstAnswer(pod *corev1.Pod) string {
	pods := r.client.CoreV1().Pods(pod.Namespace)
	changes, err := pods.Watch(r.ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pod.Name, ResourceVersion: pod.ResourceVersion, TimeoutSeconds: ptr.To[int64](60)})
	require.NoError(r.t, err)
	defer changes.Stop()
	defer func() { require.NoError(r.t, pods.Delete(r.ctx, pod.Name, deleteAtOnce)) }()
	for change := range changes.ResultChan() {
		now, ok := change.Object.(*corev1.Pod)
		require.True(r.t, ok, "watching %s: %v", pod.Name, change.Object)
		if now.Spec.NodeName != "" {
			return boundPrefix + now.Spec.NodeName
		}
		for _, condition := range now.Status.Conditions {
			if condition.Type == corev1.PodScheduled {
				return refusedPrefix + condition.Message
			}
		}
	}
	require.FailNow(r.t, "the scheduler did not answer", pod.Name)
	return ""
}
