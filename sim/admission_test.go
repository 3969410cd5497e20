package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

type (
	podRequest = reactors.Request[*corev1.Pod]
	anyRequest = reactors.Request[*unstructured.Unstructured]
)

// throughBothDoors runs f with the fake clientset, and again with a real one, each on a new cluster.
func throughBothDoors(t *testing.T, f func(*testing.T, *sim.Cluster, kubernetes.Interface)) {
	t.Run("fake", func(t *testing.T) { c := stepped(t, sim.WithNodes(1)); f(t, c, c.Client()) })
	t.Run("HTTP", func(t *testing.T) { c := stepped(t, sim.WithNodes(1)); f(t, c, c.RESTClientset()) })
}

func createPod(t *testing.T, client kubernetes.Interface, name string) error {
	_, err := client.CoreV1().Pods("default").Create(t.Context(), sim.Pod(name), metav1.CreateOptions{})
	return err
}

func TestAHookAddsASidecar(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		var validated []corev1.Container
		require.NoError(t, c.Admit(
			reactors.Validating("look", func(r *podRequest) error {
				validated, r.Object.Labels["ignored"] = r.Object.Spec.Containers, "yes"
				return nil
			}),
			reactors.Mutating("sidecar", func(r *podRequest) error {
				if r.Operation == admissionv1.Create {
					r.Object.Spec.Containers = append(r.Object.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:1"})
				}
				return nil
			}),
		))
		require.NoError(t, createPod(t, client, "a"))
		pod := sim.Get[*corev1.Pod](c, "a")
		require.Len(t, pod.Spec.Containers, 2)
		require.Equal(t, validated, pod.Spec.Containers)
		require.NotContains(t, pod.Labels, "ignored")
		require.Equal(t, corev1.PullIfNotPresent, pod.Spec.Containers[1].ImagePullPolicy)
		require.Len(t, pod.Spec.Volumes, 1)
		require.Len(t, pod.Spec.Containers[1].VolumeMounts, 1)
		require.Equal(t, pod.Spec.Containers[0].VolumeMounts, pod.Spec.Containers[1].VolumeMounts)
	})
}

func TestAHookRefuses(t *testing.T) {
	const denied = `admission webhook "gate" denied the request: `
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		require.NoError(t, c.Admit(reactors.Mutating("gate", func(r *podRequest) error {
			switch r.Object.Name {
			case "plain":
				return errors.New("not today")
			case "status":
				return apierrors.NewBadRequest("no sense")
			case "invalid":
				r.Object.Spec.Containers = nil
			case "moved":
				r.Object.Namespace = "kube-system"
			case "dropped":
				r.Object = nil
			}
			return nil
		})))
		for name, want := range map[string]struct {
			code    int32
			message string
		}{
			"plain": {403, denied + "not today"}, "status": {400, denied + "no sense"},
			"invalid": {422, "spec.containers: Required value"}, "moved": {500, `the hook "gate" left an object`}, "dropped": {500, "it left an object that cannot be stored"},
		} {
			var status *apierrors.StatusError
			require.ErrorAs(t, createPod(t, client, name), &status, name)
			require.Equal(t, want.code, status.Status().Code, name)
			require.ErrorContains(t, status, want.message)
		}
		require.ErrorContains(t, c.Add(sim.Pod("fine"), sim.Pod("plain")), denied)
		require.Empty(t, c.Pods())
		require.NoError(t, c.Add(sim.Pod("plain", sim.Ready)), "a fixture passes no hook")
	})
}

func TestAControllerRetriesUntilAHookRelents(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Admit(reactors.Validating("permit", func(r *podRequest) error {
		if reactors.Get[*corev1.ConfigMap](r.Handle, "permit") == nil {
			return fmt.Errorf("%s has no permit", r.Actor)
		}
		return nil
	})))
	conditions := func() string { return fmt.Sprint(sim.Get[*appsv1.Deployment](c, "web").Status.Conditions) }
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.NoError(t, c.Settle())
	require.Empty(t, c.Pods())
	require.Regexp(t, `ReplicaFailure True .* FailedCreate admission webhook "permit" denied the request: replicaset\S* has no permit`, conditions())

	require.NoError(t, c.Add(&corev1.ConfigMap{ObjectMeta: named("permit")}))
	require.NoError(t, c.Advance(20*time.Minute))
	require.Len(t, c.Pods(sim.Ready), 2)
	require.NotContains(t, conditions(), "ReplicaFailure")
}

func TestWhatAHookIsAsked(t *testing.T) {
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		var asked []string
		app := func(pod *corev1.Pod) string {
			if pod == nil {
				return "nil"
			}
			return pod.Labels["app"]
		}
		require.NoError(t, c.Admit(
			reactors.Validating("pods", func(r *podRequest) error {
				asked = append(asked, fmt.Sprint(r.Operation, " ", r.Kind.Kind, " by ", r.Actor, ": ", app(r.OldObject), " to ", app(r.Object),
					", dry ", r.DryRun, ", among ", len(reactors.List[*corev1.Pod](r.Handle)), " at ", r.Handle.Now().Sub(epoch)))
				return nil
			}),
			reactors.Validating("evictions", func(r *reactors.Request[*policyv1.Eviction]) error {
				return fmt.Errorf("%s %s of %s", r.Operation, r.Kind.Kind, r.Object.Name)
			}),
		))
		ctx, pods := t.Context(), client.CoreV1().Pods("default")
		require.NoError(t, c.Advance(time.Hour))
		_, err := pods.Create(ctx, sim.Pod("a"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		require.NoError(t, err)
		require.NoError(t, createPod(t, client, "a"))
		pod, err := pods.Patch(ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"b"}}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		pod.Status.Message = "unseen"
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		require.NoError(t, err)
		require.ErrorContains(t, pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("a")}), "denied the request: CREATE Eviction of a")
		require.Len(t, c.RefusedEvictions(), 1)
		require.NoError(t, pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		require.Equal(t, []string{
			"CREATE Pod by user: nil to a, dry true, among 0 at 1h0m0s",
			"CREATE Pod by user: nil to a, dry false, among 0 at 1h0m0s",
			"UPDATE Pod by user: a to b, dry false, among 1 at 1h0m0s",
			"DELETE Pod by user: b to nil, dry false, among 1 at 1h0m0s",
		}, asked)
	})
}

func TestHooksForCustomAndUnstructuredTypes(t *testing.T) {
	c := stepped(t, withWidgets())
	require.NoError(t, c.Admit(
		reactors.Mutating("double", func(r *reactors.Request[*Widget]) error { r.Object.Spec.Size *= 2; return nil }),
		reactors.Mutating("stamp", func(r *anyRequest) error {
			size, _, err := unstructured.NestedInt64(r.Object.Object, "spec", "size")
			r.Object.SetLabels(map[string]string{"seen": fmt.Sprint(r.Object.GetKind(), size)})
			return err
		}),
	))
	require.NoError(t, c.Add(widget("a", 2), sim.Pod("a")))
	require.EqualValues(t, 4, sim.Get[*Widget](c, "a").Spec.Size)
	require.Equal(t, "Widget4", sim.Get[*Widget](c, "a").Labels["seen"])
	require.Equal(t, "Pod0", sim.Get[*corev1.Pod](c, "a").Labels["seen"])
}

type warningList []string

func (l *warningList) HandleWarningHeader(_ int, _, text string) { *l = append(*l, text) }

func TestAHookWarnsAnHTTPClient(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Admit(reactors.Validating("nag", func(r *podRequest) error {
		if r.Warnings = append(r.Warnings, `mind "`+r.Object.Name+`"`); r.Object.Name == "b" {
			return errors.New("no")
		}
		return nil
	})))
	var got warningList
	config := c.RESTConfig()
	config.WarningHandler = &got
	require.NoError(t, createPod(t, kubernetes.NewForConfigOrDie(config), "a"))
	require.Error(t, createPod(t, kubernetes.NewForConfigOrDie(config), "b"))
	require.Equal(t, warningList{`mind "a"`, `mind "b"`}, got)
}

func TestTheClusterOutlivesAMisbehavingHook(t *testing.T) {
	const reentry = "use the hook's Handle"
	throughBothDoors(t, func(t *testing.T, c *sim.Cluster, client kubernetes.Interface) {
		var misbehave func() error
		var kept reactors.Handle
		require.NoError(t, c.Admit(reactors.Validating("rogue", func(r *podRequest) error { kept = r.Handle; return misbehave() })))
		for i, tc := range []struct {
			f    func() error
			want string
		}{
			{func() error { panic("oops") }, `the hook "rogue" panicked: oops`},
			{func() error { return createPod(t, c.Client(), "inner") }, reentry},
			{func() error { return createPod(t, c.RESTClientset(), "inner") }, reentry},
			{func() error { _, err := client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{}); return err }, reentry},
			{func() error { return c.Add(sim.Pod("inner")) }, reentry},
			{c.Settle, reentry},
			{func() error { c.Pods(); return nil }, reentry},
		} {
			misbehave = tc.f
			done := make(chan error, 1)
			go func() { done <- createPod(t, client, "a") }()
			select {
			case err := <-done:
				require.ErrorContains(t, err, tc.want, i)
			case <-time.After(time.Minute):
				panic(fmt.Sprint("deadlock in case ", i)) // after t.Fatal, Close would wait for the lock too
			}
		}
		require.PanicsWithValue(t, "reactors: a Handle was used outside the hook or Reconcile that it was given to", func() { kept.Now() })
		misbehave = func() error { return nil }
		require.NoError(t, createPod(t, client, "a"))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready), 1)
	})
}

func TestBadHooksAreRefusedAllOrNone(t *testing.T) {
	c := stepped(t)
	good := reactors.Validating("good", func(*podRequest) error { return errors.New("was added") })
	for want, bad := range map[string]reactors.Hook{
		"a Hook is empty":                 {},
		`hook "bad": its function is nil`: reactors.Validating[*corev1.Pod]("bad", nil),
		"can only be validated":           reactors.Mutating("bad", func(*reactors.Request[*policyv1.Eviction]) error { return nil }),
		"sim.WithScheme":                  reactors.Mutating("bad", func(*reactors.Request[*Widget]) error { return nil }),
		"v1.Binding is not a stored kind": reactors.Validating("bad", func(*reactors.Request[*corev1.Binding]) error { return nil }),
	} {
		require.ErrorContains(t, c.Admit(good, bad), want)
	}
	require.NoError(t, c.Add(sim.Pod("a")))
}
