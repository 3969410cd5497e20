package limits

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

const huge = 2_000_000_000

func with[T any](obj T, change func(T)) T {
	change(obj)
	return obj
}

func job(parallelism int32, completions *int32, mode batchv1.CompletionMode) *batchv1.Job {
	return with(sim.Job("a"), func(j *batchv1.Job) {
		j.Spec.Parallelism, j.Spec.Completions, j.Spec.CompletionMode = &parallelism, completions, &mode
	})
}

func TestSettleNamesAWorkloadOverTheLimit(t *testing.T) {
	template := sim.ReplicaSet("a", 1).Spec.Template
	for _, tc := range []struct {
		want    string
		objects []runtime.Object
	}{
		{", of Deployment a,", []runtime.Object{sim.Deployment("a", huge)}},
		{", of Deployment a,", []runtime.Object{sim.Deployment("a", huge, sim.Age(time.Hour))}},
		{", of Deployment a,", []runtime.Object{sim.Deployment("a", 1), autoscaler("a", "a", huge, huge)}},
		{"ReplicaSet default/a", []runtime.Object{sim.ReplicaSet("a", huge)}},
		{"ReplicationController default/a", []runtime.Object{&corev1.ReplicationController{
			ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.ReplicationControllerSpec{Replicas: ptr.To[int32](huge), Template: &template},
		}}},
		{"StatefulSet default/a", []runtime.Object{with(sim.StatefulSet("a", huge, sim.ClaimTemplate("data", "1Gi")), func(s *appsv1.StatefulSet) {
			s.Spec.PodManagementPolicy, s.Spec.Ordinals = appsv1.ParallelPodManagement, &appsv1.StatefulSetOrdinals{Start: math.MaxInt32}
		})}},
		{"Job default/a", []runtime.Object{job(huge, nil, batchv1.NonIndexedCompletion)}},
		{", of CronJob a,", []runtime.Object{with(sim.CronJob("a", "* * * * *"), func(c *batchv1.CronJob) { c.Spec.JobTemplate.Spec.Parallelism = ptr.To[int32](huge) })}},
	} {
		c := newCluster(t, sim.WithNodes(1))
		require.Less(t, allocated(func() {
			require.NoError(t, c.Add(append(tc.objects, sim.Deployment("modest", 2))...))
			require.NoError(t, c.Advance(90*time.Second))
			require.ErrorContains(t, c.Settle(), tc.want+" asks for 2000000000 pods, and the limit is 500000")
		}), uint64(20<<20), tc.want)
		require.Len(t, c.Pods(sim.Labeled("app", "modest"), sim.Ready), 2, tc.want)
		require.LessOrEqual(t, len(c.Pods()), 3, tc.want)
		require.Contains(t, fmt.Sprint(c.Warnings()), "fakecluster simulates at most 500000 pods")
	}
}

func TestScalingBackRecovers(t *testing.T) {
	c := newCluster(t, sim.WithNodes(1))
	require.NoError(t, c.Load(strings.NewReader(string(encode(t, sim.Deployment("a", huge), runtime.ContentTypeYAML)))))
	require.NoError(t, c.Add(sim.StatefulSet("a", huge, sim.Labeled("app", "db"))))
	apps := c.RESTClientset().AppsV1()
	for i, replicas := range []int32{3, math.MaxInt32, 2} {
		scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
		require.Equal(t, i != 1, c.Settle() != nil)
		_, err := apps.Deployments("default").UpdateScale(t.Context(), "a", scale, metav1.UpdateOptions{})
		require.NoError(t, err)
		_, err = apps.StatefulSets("default").UpdateScale(t.Context(), "a", scale, metav1.UpdateOptions{})
		require.NoError(t, err)
	}
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 4)
}

func TestWorkloadsShareTheLimit(t *testing.T) {
	c := newCluster(t, sim.WithNodes(1))
	objects := []runtime.Object{sim.StatefulSet("db", 1), sim.Job("once"), sim.DaemonSet("agent"), sim.ReplicaSet("web", 1)}
	for i := range 100 {
		objects = append(objects, sim.ReplicaSet(fmt.Sprint("large-", i), 400_000+i, sim.Labeled("size", "large")))
	}
	require.NoError(t, c.Add(objects...))
	err := c.Settle()
	require.ErrorContains(t, err, "together ask for 40004954 pods, and the limit is 500000")
	require.ErrorContains(t, err, "ReplicaSet default/large-99 asks for most, 400099")
	require.Empty(t, c.Pods())

	require.NoError(t, c.Advance(time.Minute)) // so that they back off
	require.NoError(t, c.Client().AppsV1().ReplicaSets("default").DeleteCollection(t.Context(), background, metav1.ListOptions{LabelSelector: "size=large"}))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(sim.Ready), 4)
}

func TestHugeNumbersThatAskForFewPodsAreSimulated(t *testing.T) {
	for name, tc := range map[string]struct {
		object runtime.Object
		pods   int
	}{
		"completions":         {job(2, ptr.To[int32](huge), batchv1.NonIndexedCompletion), 2},
		"indexed completions": {job(2, ptr.To[int32](huge), batchv1.IndexedCompletion), 2},
		"parallelism":         {job(huge, ptr.To[int32](2), batchv1.NonIndexedCompletion), 2},
		"suspended":           {with(job(huge, nil, batchv1.NonIndexedCompletion), func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) }), 0},
		"ordinals and partition": {with(sim.StatefulSet("a", 2), func(s *appsv1.StatefulSet) {
			s.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: huge}
			s.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](huge)}}
		}), 2},
	} {
		c := newCluster(t, sim.WithNodes(1))
		require.NoError(t, c.Add(tc.object), name)
		require.NoError(t, c.Settle(), name)
		require.Len(t, c.Pods(sim.Ready), tc.pods, name)
		require.NoError(t, c.Advance(time.Minute), name)
	}
}

func TestAHugeSurgeRollsOut(t *testing.T) {
	for _, surge := range []intstr.IntOrString{intstr.FromInt32(math.MaxInt32), intstr.FromString("2000000000000%")} {
		c, web := newCluster(t, sim.WithNodes(1)), sim.Deployment("a", 3)
		web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &surge}
		require.NoError(t, c.Add(web))
		require.NoError(t, c.Settle())
		_, err := c.Client().AppsV1().Deployments("default").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"spec":{"template":{"metadata":{"labels":{"v":"2"}}}}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Labeled("v", "2"), sim.Ready), 3)
		require.Len(t, c.Pods(), 3)
	}
}

func TestHugeArgumentsAreRefused(t *testing.T) {
	_, err := sim.New(sim.WithNodes(huge))
	require.ErrorContains(t, err, "from 0 to 100000 nodes")
	require.PanicsWithValue(t, fmt.Sprintf(`sim.Deployment("a"): %d is not a replica count`, math.MaxInt), func() { sim.Deployment("a", math.MaxInt) })

	c := newCluster(t, sim.WithNodes(1))
	_, _, err = runners.RunObject(t.Context(), c.Client(), sim.Deployment("a", huge), runners.WithClock(c.Clock()))
	require.ErrorContains(t, err, "fakecluster simulates at most 500000 pods")
}
