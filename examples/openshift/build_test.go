package openshift

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

var buildKind = schema.GroupVersionKind{Group: "build.example.com", Version: "v1", Kind: "Build"}

// A Build runs its builder's image once.
type Build struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Builder           string      `json:"builder"`
	Status            BuildStatus `json:"status"`
}

type BuildStatus struct {
	Phase string `json:"phase,omitempty"`
}

func (b *Build) DeepCopyObject() runtime.Object {
	return &Build{b.TypeMeta, *b.DeepCopy(), b.Builder, b.Status}
}

var phaseOf = map[corev1.PodPhase]string{corev1.PodPending: "Pending", corev1.PodRunning: "Running", corev1.PodSucceeded: "Complete", corev1.PodFailed: "Failed"}

func runBuild(c reactors.Client, key types.NamespacedName) (err error) {
	build := reactors.Get[*Build](c.Handle, key.String())
	if build == nil || build.Status.Phase == "Complete" || build.Status.Phase == "Failed" {
		return nil
	}
	pod := reactors.Get[*corev1.Pod](c.Handle, key.String()+"-build")
	if pod == nil && build.Status.Phase == "" {
		pod = sim.Pod(key.Name+"-build", sim.InNamespace(key.Namespace), sim.Image(build.Builder))
		pod.Spec.RestartPolicy, pod.OwnerReferences = corev1.RestartPolicyNever, []metav1.OwnerReference{*metav1.NewControllerRef(build, buildKind)}
		if pod, err = reactors.Create(c, pod); err != nil {
			return err
		}
	}
	if pod == nil || pod.DeletionTimestamp != nil {
		c.Event(build, corev1.EventTypeWarning, "BuildPodDeleted", "The pod was deleted before the build ended")
		build.Status.Phase = "Failed"
	} else {
		build.Status.Phase = phaseOf[pod.Status.Phase]
	}
	_, err = reactors.UpdateStatus(c, build)
	return err
}

func TestABuildFollowsItsPod(t *testing.T) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(buildKind.GroupVersion(), &Build{})
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.AddController("build-controller", reactors.ControllerFunc(runBuild), reactors.For[*Build](), reactors.OwnedBy[*Build, *corev1.Pod]()))
		require.NoError(t, c.Script(sim.Image("good"), kubeletsim.ExitsAfter(time.Minute, 0)))
		require.NoError(t, c.Script(sim.Image("broken"), kubeletsim.ExitsAfter(time.Minute, 2)))
		for _, name := range []string{"broken", "endless", "good"} {
			require.NoError(t, c.Add(&Build{ObjectMeta: metav1.ObjectMeta{Name: name}, Builder: name}))
		}
		phases := func() (phases []string) {
			for _, build := range sim.List[*Build](c) {
				phases = append(phases, build.Status.Phase)
			}
			return phases
		}

		require.NoError(t, c.Settle())
		require.Equal(t, []string{"Running", "Running", "Running"}, phases())
		require.NoError(t, c.Advance(2*time.Minute))
		require.Equal(t, []string{"Failed", "Running", "Complete"}, phases())
		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "endless-build", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Equal(t, []string{"Failed", "Failed", "Complete"}, phases())
	}, sim.WithNodes(1), sim.WithScheme(scheme))
}
