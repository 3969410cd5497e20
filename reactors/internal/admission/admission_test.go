package admission

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

var meta = metav1.ObjectMeta{Namespace: "a", Name: "a"}

// limitedChain has a fixture that limits containers to one CPU, and has no defaults of its own.
func limitedChain() *Chain {
	c := New(engine.New(time.Unix(0, 0), 1, 0))
	c.limitRanges.PutFixture(&corev1.LimitRange{ObjectMeta: meta, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{"cpu": resource.MustParse("1")}}},
	}}, trace.Cause{})
	return c
}

func newPod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a"}}}}
}

func TestASecondCreateChangesNothing(t *testing.T) {
	c := limitedChain()
	for _, obj := range []kinds.Object{newPod(), &corev1.PersistentVolumeClaim{ObjectMeta: meta}, &corev1.PersistentVolume{}, &corev1.Node{}} {
		given := obj.DeepCopyObject()
		require.NoError(t, c.Create(kinds.ForObject(obj), obj))
		once := obj.DeepCopyObject()
		require.NotEqual(t, given, once)
		require.NoError(t, c.Create(kinds.ForObject(obj), obj))
		require.Equal(t, once, obj)
	}
}

func TestLimitsHoldForAResize(t *testing.T) {
	c, pods, pod := limitedChain(), kinds.For[*corev1.Pod](), newPod()
	require.NoError(t, c.Create(pods, pod))
	require.NoError(t, c.Validate(pods, pod, nil))
	resized := pod.DeepCopy()
	resized.Spec.Containers[0].Resources.Limits["cpu"] = resource.MustParse("2")
	require.EqualError(t, c.Validate(pods, resized, pod), `pods "a" is forbidden: maximum cpu usage per Container is 1, but limit is 2`)
}

func TestWithoutServiceAccounts(t *testing.T) {
	c, pod := limitedChain(), newPod()
	c.DisableServiceAccounts()
	require.NoError(t, c.Create(kinds.ForObject(pod), pod))
	require.Empty(t, pod.Spec.ServiceAccountName)
	require.Empty(t, pod.Spec.Volumes)
}
