package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/sim"
)

const webManifest = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers: [{name: web, image: "web:1"}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
`

func TestLoadThenLoadAgainRollsOut(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	for _, image := range []string{"web:1", "web:2"} {
		require.NoError(t, c.Load(strings.NewReader(strings.ReplaceAll(webManifest, "web:1", image)), sim.DefaultNamespace("kube-public")))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(), 1)
		require.Len(t, c.Pods(sim.Ready, sim.Image(image), sim.InNamespace("kube-public")), 1)
	}
	require.Empty(t, c.Warnings())
}

func TestAPodCanBeLoadedAgain(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	for _, image := range []string{"a:1", "a:1", "a:2"} {
		require.NoError(t, c.Load(strings.NewReader(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "`+image+`"}]}}`)))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready, sim.Image(image)), 1)
	}
}

func TestAFailedLoadLeavesNothing(t *testing.T) {
	c := stepped(t, sim.WithNodes(1))
	err := c.Load(strings.NewReader(webManifest + "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}, odd: 1}\n---\n{apiVersion: v1, kind: Pod, metadata: {name: p}}"))
	require.EqualError(t, err, `manifest:18: Pod default/p: Pod "p" is invalid: spec.containers: Required value`)
	require.NoError(t, c.Settle())
	require.Empty(t, sim.List[*appsv1.Deployment](c))
	require.Empty(t, c.Warnings())
	require.ErrorContains(t, c.Load(strings.NewReader("# nothing\n---\n")), "no objects to load")
	require.ErrorContains(t, c.LoadFiles([]string{"absent.yaml"}), "absent.yaml")
}

func dump[T sim.Object](t *testing.T, c *sim.Cluster) (text string) {
	for _, obj := range sim.List[T](c) {
		gvks, _, err := scheme.Scheme.ObjectKinds(obj)
		require.NoError(t, err)
		obj.GetObjectKind().SetGroupVersionKind(gvks[0])
		document, err := yaml.Marshal(obj)
		require.NoError(t, err)
		text += "---\n" + string(document)
	}
	return text
}

func TestADumpSettlesWithItsPodsUntouched(t *testing.T) {
	source := stepped(t, sim.WithNodes(2), sim.WithSeed(9), sim.WithStartTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
	require.NoError(t, source.Add(sim.Deployment("web", 3), sim.DaemonSet("agent")))
	require.NoError(t, source.Settle())
	text := dump[*corev1.Pod](t, source) + dump[*appsv1.ReplicaSet](t, source) + dump[*appsv1.Deployment](t, source) +
		dump[*appsv1.DaemonSet](t, source) + dump[*corev1.Node](t, source)

	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(text)))
	require.NoError(t, c.Load(strings.NewReader(text)), "a second load replaces the first")
	loaded := c.Pods()
	require.NoError(t, c.Advance(time.Hour))

	require.Equal(t, loaded, c.Pods())
	for i, pod := range source.Pods() {
		require.Equal(t, pod.UID, loaded[i].UID)
		require.WithinRange(t, loaded[i].CreationTimestamp.Time, epoch.Add(-2*time.Second), epoch)
	}
}

// JSON has > as \u003e, which with digits after it looks like a number with a huge exponent.
func TestAnEscapeIsNotTakenForAnExponent(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(`{apiVersion: v1, kind: ConfigMap, metadata: {name: rules}, data: {alert: "errors>10000"}}`)))
	patched, err := c.Client().CoreV1().ConfigMaps("default").Patch(t.Context(), "rules", types.MergePatchType,
		[]byte(`{"data":{"place":"caf\u00e92024","count":"\u4e0012"}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"alert": "errors>10000", "place": "café2024", "count": "一12"}, patched.Data)
}
