package sim_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/sim"
)

func TestActionsHoldOnlyTheCallersCalls(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Deployment("web", 2)))
	require.NoError(t, c.Settle())
	c.Pods()
	c.Observe("deployment/web").LowestReady()
	_, err := c.ClientFor("operator").CoreV1().Pods("default").Create(t.Context(), sim.Pod("a"), metav1.CreateOptions{})
	require.NoError(t, err)

	require.Empty(t, c.Client().Actions())
	require.Len(t, c.ClientFor("operator").Actions(), 1)
	trace := c.Trace()
	require.Regexp(t, `^00:00:0\d\.\d{3} operator create Pod default/a: Pending$`, trace[len(trace)-1].String())
}

func TestWithoutActions(t *testing.T) {
	c := stepped(t, sim.WithoutActions())
	_, err := c.Client().CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Empty(t, c.Client().Actions())
}

func TestPrependReactorOverridesOnlyTheCaller(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	c.Client().PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.ErrUnsupported })
	_, err := c.Client().CoreV1().Pods("default").Create(t.Context(), sim.Pod("a"), metav1.CreateOptions{})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.NoError(t, c.Add(sim.Deployment("web", 1)))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 1)
}

func TestCallersCannotReachStoredObjects(t *testing.T) {
	c := stepped(t)
	pods, given := c.Client().CoreV1().Pods("default"), sim.Pod("a")
	created, err := pods.Create(t.Context(), given, metav1.CreateOptions{})
	require.NoError(t, err)
	require.Equal(t, sim.Pod("a"), given)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	w, err := pods.Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	trace := c.Trace()

	for _, pod := range []*corev1.Pod{
		given, created, &list.Items[0], (<-w.ResultChan()).Object.(*corev1.Pod), &c.Pods()[0],
		sim.Get[*corev1.Pod](c, "a"), sim.List[*corev1.Pod](c)[0], trace[len(trace)-1].Object.(*corev1.Pod),
	} {
		pod.Labels["app"] = "changed"
	}
	require.Equal(t, "a", c.Pods()[0].Labels["app"])
}

// validObjects returns one object of each kind that a real server accepted.
func validObjects(t *testing.T) (objects []runtime.Object) {
	text, err := os.ReadFile("../conformance/testdata/kinds.yaml")
	require.NoError(t, err)
	var cases []struct{ Object runtime.RawExtension }
	require.NoError(t, yaml.Unmarshal(text, &cases))
	for _, c := range cases {
		obj, _, err := scheme.Codecs.UniversalDeserializer().Decode(c.Object.Raw, nil, nil)
		require.NoError(t, err)
		objects = append(objects, obj)
	}
	return objects
}

// The conformance scenarios cover the kinds that a real cluster serves; this covers them all.
func TestEveryKindOfClientGo(t *testing.T) {
	c := stepped(t)
	valid := validObjects(t)
	require.Greater(t, len(kinds.All()), 100)
	for _, r := range kinds.All() {
		if !r.Stored || r == kinds.For[*kinds.CRD]() { // which is not client-go's
			continue
		}
		obj, gvr, ns := r.New(), r.GroupVersionResource, ""
		if i := slices.IndexFunc(valid, r.Holds); i >= 0 {
			obj = valid[i].(kinds.Object)
		}
		if r.Namespaced {
			ns = "default"
		}
		obj.SetName("")
		obj.SetLabels(nil)
		obj.SetGenerateName("any-")
		call := func(action clienttesting.Action) runtime.Object {
			result, err := c.Client().Invokes(action, nil)
			require.NoError(t, err, gvr)
			return result
		}
		created := call(clienttesting.NewCreateAction(gvr, ns, obj)).(kinds.Object)
		require.Equal(t, reflect.TypeOf(obj), reflect.TypeOf(created))
		require.NotEmpty(t, created.GetUID())
		call(clienttesting.NewPatchAction(gvr, ns, created.GetName(), types.StrategicMergePatchType, []byte(`{"metadata":{"labels":{"k":"v"}}}`)))
		_, err := c.Client().Invokes(clienttesting.NewUpdateAction(gvr, ns, created), nil)
		require.True(t, apierrors.IsConflict(err), gvr)
		list := clienttesting.NewListAction(gvr, r.GroupVersionKind(), ns, metav1.ListOptions{LabelSelector: "k=v"})
		require.Equal(t, 1, meta.LenList(call(list)), gvr)
		call(clienttesting.NewDeleteAction(gvr, ns, created.GetName()))
	}
}

func TestWhatIsNotSimulatedIsRefused(t *testing.T) {
	c := stepped(t, sim.WithObjects(sim.Pod("a")))
	core := c.Client().CoreV1()
	_, err := core.Pods("default").UpdateResize(t.Context(), "a", sim.Pod("a"), metav1.UpdateOptions{})
	require.ErrorContains(t, err, "does not simulate pods/resize")
	err = c.RESTClientset().CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("a").SubResource("exec").Do(t.Context()).Error()
	require.ErrorContains(t, err, "does not simulate pods/exec")
	core.Pods("default").GetLogs("a", &corev1.PodLogOptions{})
	require.Contains(t, c.Warnings()[0].Message, "does not simulate pods/log")
}

func TestBadRequestsLeaveTheClusterWorking(t *testing.T) {
	c := stepped(t, sim.WithObjects(sim.Pod("a")))
	pods := c.Client().CoreV1().Pods("default")
	_, err := pods.Create(t.Context(), nil, metav1.CreateOptions{})
	require.True(t, apierrors.IsBadRequest(err))
	for _, patch := range []string{``, `null`, `[]`, `3`, `[{"op":"move"}]`, `[{"op":"test","path":"/a"}]`, `{"metadata":null}`, `{"spec":{"containers":[null]}}`} {
		for _, kind := range []types.PatchType{types.JSONPatchType, types.MergePatchType, types.StrategicMergePatchType} {
			_, _ = pods.Patch(t.Context(), "a", kind, []byte(patch), metav1.PatchOptions{})
		}
	}
	// The fake parses selectors before any reactor runs, and this cannot be helped.
	require.Panics(t, func() { _, _ = pods.List(t.Context(), metav1.ListOptions{LabelSelector: "a in"}) })
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 1)
}

func TestALoopThatNeverSleepsIsSlowed(t *testing.T) {
	spin := func(t *testing.T, c *sim.Cluster) {
		for {
			pod, err := c.Client().CoreV1().Pods("default").Get(t.Context(), "a", metav1.GetOptions{})
			if err != nil || pod.Status.Phase == corev1.PodRunning {
				return
			}
		}
	}
	verify := func(t *testing.T, c *sim.Cluster) {
		require.Len(t, c.Pods(sim.Ready), 1)
		require.Less(t, len(c.Client().Actions()), 50+3*60)
		require.Equal(t, "Pod default/a: user repeats get pods without letting time pass, which would flood a real server: each repeat now takes 200ms", c.Warnings()[0].String())
	}
	c := stepped(t, sim.WithNodes(1))
	require.NoError(t, c.Add(sim.Pod("a")))
	spin(t, c)
	verify(t, c)

	// With several callers, a sleep under the fake's mutex would stop the clock.
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Pod("a")))
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() { spin(t, c) })
		}
		wg.Wait()
		verify(t, c)
	}, sim.WithNodes(1))
}

func TestManyGoroutinesMakingOneCallEachAreNotSlowed(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		var mu sync.Mutex
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() {
				mu.Lock()
				defer mu.Unlock()
				_, _ = c.Client().CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
			})
		}
		wg.Wait()
		require.Len(t, c.Client().Actions(), 300)
		require.Empty(t, c.Warnings())
	})
}

func TestCallsThatChangeThingsTakeNoTime(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		start, maps := time.Now(), c.Client().CoreV1().ConfigMaps("default")
		for range 500 {
			_, err := maps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a-"}}, metav1.CreateOptions{})
			require.NoError(t, err)
			_, err = c.Client().CoreV1().Namespaces().Get(t.Context(), "default", metav1.GetOptions{})
			require.NoError(t, err)
		}
		require.Zero(t, time.Since(start))
		require.Empty(t, c.Warnings())
	})
}
