package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

func newClaim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

func TestAClaimIsProvisionedForItsFirstPod(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(newClaim("data")))
		require.NoError(t, c.Settle())
		require.Empty(t, sim.List[*corev1.PersistentVolume](c))

		require.NoError(t, c.Add(sim.Deployment("db", 1, sim.Mounts("data", "/data"))))
		require.NoError(t, c.Settle())
		pod, claim := c.Pods()[0], sim.Get[*corev1.PersistentVolumeClaim](c, "data")
		require.Equal(t, corev1.PodRunning, pod.Status.Phase)
		require.Equal(t, corev1.ClaimBound, claim.Status.Phase)
		volume := sim.Get[*corev1.PersistentVolume](c, "pvc-"+string(claim.UID))
		zone := sim.Get[*corev1.Node](c, pod.Spec.NodeName).Labels[corev1.LabelTopologyZone]
		require.Equal(t, []string{zone}, volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values)
		require.Empty(t, c.Warnings())

		require.NoError(t, c.Client().AppsV1().Deployments("default").Delete(t.Context(), "db", metav1.DeleteOptions{}))
		require.NoError(t, c.Client().CoreV1().PersistentVolumeClaims("default").Delete(t.Context(), "data", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		require.Empty(t, sim.List[*corev1.PersistentVolume](c))
	}, sim.WithNodes(3))
}

// withDatabase runs f once the one pod of the Deployment db runs, with the claim data, on one of the nodes.
func withDatabase(t *testing.T, f func(t *testing.T, c *sim.Cluster, pod corev1.Pod), opts ...sim.Option) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(newClaim("data"), sim.Deployment("db", 1, sim.Mounts("data", "/data"))))
		require.NoError(t, c.Settle())
		requireAttached(t, c, c.Pods()[0])
		f(t, c, c.Pods()[0])
	}, opts...)
}

func oneZone() sim.Option { return sim.WithNodes(2, sim.NodeLabel(corev1.LabelTopologyZone, "only")) }

// requireAttached checks that the pod runs, and that its node alone has a volume.
func requireAttached(t *testing.T, c *sim.Cluster, pod corev1.Pod) {
	t.Helper()
	require.Equal(t, corev1.PodRunning, pod.Status.Phase)
	attachments := sim.List[*storagev1.VolumeAttachment](c)
	require.Len(t, attachments, 1)
	require.Equal(t, pod.Spec.NodeName, attachments[0].Spec.NodeName)
	require.True(t, attachments[0].Status.Attached)
	status := sim.Get[*corev1.Node](c, pod.Spec.NodeName).Status
	require.Len(t, status.VolumesAttached, 1)
	require.Equal(t, []corev1.UniqueVolumeName{status.VolumesAttached[0].Name}, status.VolumesInUse)
}

func messagesAbout(c *sim.Cluster, name, reason string) (messages string) {
	for _, e := range sim.List[*corev1.Event](c) {
		if e.InvolvedObject.Name == name && e.Reason == reason {
			messages += e.Message + "\n"
		}
	}
	return messages
}

// displace cordons the pod's node and deletes the pod, and returns the one that replaces it.
func displace(t *testing.T, c *sim.Cluster, pod corev1.Pod, opts metav1.DeleteOptions) corev1.Pod {
	_, err := c.Client().CoreV1().Nodes().Patch(t.Context(), pod.Spec.NodeName, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), pod.Name, opts))
	require.NoError(t, c.Settle())
	require.Len(t, c.Pods(), 1)
	return c.Pods()[0]
}

func TestACordonStrandsAZonalPod(t *testing.T) {
	withDatabase(t, func(t *testing.T, c *sim.Cluster, old corev1.Pod) {
		pod := displace(t, c, old, metav1.DeleteOptions{})
		require.Contains(t, pod.Status.Conditions[0].Message, "1 node(s) were unschedulable, 2 node(s) didn't match PersistentVolume's node affinity.")
		require.Empty(t, sim.List[*storagev1.VolumeAttachment](c))

		zone := sim.Get[*corev1.Node](c, old.Spec.NodeName).Labels[corev1.LabelTopologyZone]
		require.NoError(t, c.AddNode("spare", sim.NodeLabel(corev1.LabelTopologyZone, zone)))
		require.NoError(t, c.Settle())
		requireAttached(t, c, c.Pods(sim.OnNode("spare"))[0])
	}, sim.WithNodes(3))
}

func TestAClaimMovesWithItsFiles(t *testing.T) {
	withDatabase(t, func(t *testing.T, c *sim.Cluster, old corev1.Pod) {
		_, _, err := c.Exec(t.Context(), "default", old.Name, "main", "sh", "-c", "echo kept > /data/file")
		require.NoError(t, err)
		pod := displace(t, c, old, metav1.DeleteOptions{})
		requireAttached(t, c, pod)
		require.Contains(t, messagesAbout(c, pod.Name, "FailedAttachVolume"), "Volume is already used by pod(s) "+old.Name)
		left := sim.Get[*corev1.Node](c, old.Spec.NodeName).Status
		require.Empty(t, left.VolumesAttached)
		require.Empty(t, left.VolumesInUse)
		text, _, err := c.Exec(t.Context(), "default", pod.Name, "main", "cat", "/data/file")
		require.NoError(t, err)
		require.Equal(t, "kept\n", text)
	}, oneZone())
}

func TestADeadNodeGivesUpAVolume(t *testing.T) {
	for name, remedy := range map[string]func(*testing.T, *sim.Cluster, string){
		"after six minutes": func(t *testing.T, c *sim.Cluster, _ string) { require.NoError(t, c.Advance(20*time.Second)) },
		"when it is back":   func(t *testing.T, c *sim.Cluster, node string) { require.NoError(t, c.StartKubelet(node)) },
		"when its attachment is deleted": func(t *testing.T, c *sim.Cluster, _ string) {
			name := sim.List[*storagev1.VolumeAttachment](c)[0].Name
			require.NoError(t, c.Client().StorageV1().VolumeAttachments().Delete(t.Context(), name, metav1.DeleteOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withDatabase(t, func(t *testing.T, c *sim.Cluster, old corev1.Pod) {
				require.NoError(t, c.StopKubelet(old.Spec.NodeName))
				pod := displace(t, c, old, *metav1.NewDeleteOptions(0))
				require.Contains(t, messagesAbout(c, pod.Name, "FailedAttachVolume"), "Multi-Attach error")
				require.NoError(t, c.Advance(5*time.Minute+50*time.Second))
				require.Equal(t, "ContainerCreating", c.Pods()[0].Status.ContainerStatuses[0].State.Waiting.Reason)

				remedy(t, c, old.Spec.NodeName)
				require.NoError(t, c.Settle())
				requireAttached(t, c, c.Pods()[0])
			}, oneZone())
		})
	}
}

func TestARunningFixtureHasItsVolume(t *testing.T) {
	claim := newClaim("data")
	claim.Spec.VolumeName, claim.Status.Phase = "disk", corev1.ClaimBound
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	volume.Spec = corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, ClaimRef: &corev1.ObjectReference{Namespace: "default", Name: "data"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: "1"}},
	}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		before := c.Pods()[0]
		require.NoError(t, c.Add(sim.Pod("rival", sim.OnNode("node-2"), sim.Mounts("data", "/data"))))
		require.NoError(t, c.Settle())
		require.Equal(t, before, c.Pods()[0])
		requireAttached(t, c, before)
		require.Empty(t, messagesAbout(c, "db", "SuccessfulAttachVolume"))

		require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "db", metav1.DeleteOptions{}))
		require.NoError(t, c.Settle())
		requireAttached(t, c, c.Pods(sim.Named("rival"))[0])
	}, oneZone(), sim.WithObjects(sim.Pod("db", sim.OnNode("node-1"), sim.Ready, sim.Mounts("data", "/data")), claim, volume))
}

func TestAFixtureNeedsNoOtherHalf(t *testing.T) {
	claim := newClaim("data")
	claim.Spec.VolumeName, claim.Status.Phase, claim.Annotations = "absent", corev1.ClaimBound, map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	volume.Spec = corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests, ClaimRef: &corev1.ObjectReference{Namespace: "default", Name: "absent", UID: "1"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
	}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Settle())
		require.Equal(t, claim.Status, sim.Get[*corev1.PersistentVolumeClaim](c, "data").Status)
		require.Equal(t, volume.Status, sim.Get[*corev1.PersistentVolume](c, "disk").Status)
	}, sim.WithObjects(claim, volume))
}

func TestImmediateVolumesGoToAllowedZonesWithNodes(t *testing.T) {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "now"}, Provisioner: "rancher.io/local-path", AllowedTopologies: []corev1.TopologySelectorTerm{{
		MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelTopologyZone, Values: []string{"zone-a", "zone-c", "empty"}}},
	}}}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(class))
		for i := range 30 {
			claim := newClaim(fmt.Sprint("data-", i))
			claim.Spec.StorageClassName = &class.Name
			require.NoError(t, c.Add(claim))
		}
		require.NoError(t, c.Settle())
		zones := map[string]bool{}
		for _, volume := range sim.List[*corev1.PersistentVolume](c) {
			require.Equal(t, corev1.VolumeBound, volume.Status.Phase)
			zones[volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]] = true
		}
		require.Equal(t, map[string]bool{"zone-a": true, "zone-c": true}, zones)
	}, sim.WithNodes(3))
}

func TestAPodWaitsForAProvisionerThatIsOff(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(newClaim("data"), sim.Pod("free", sim.Mounts("data", "/data")), sim.Pod("pinned", sim.OnNode("node-1"), sim.Mounts("data", "/data"))))
		require.NoError(t, c.Advance(9*time.Minute))
		require.Empty(t, messagesAbout(c, "free", "FailedScheduling"))
		require.NoError(t, c.Advance(2*time.Minute))
		require.NoError(t, c.Settle())
		require.Contains(t, messagesAbout(c, "free", "FailedScheduling"), "binding volumes: context deadline exceeded")
		require.Contains(t, messagesAbout(c, "pinned", "FailedMount"), "error processing PVC default/data: PVC is not bound")
		require.Equal(t, corev1.PodPending, c.Pods(sim.Named("pinned"))[0].Status.Phase)
	}, sim.WithNodes(1), sim.WithoutControllers(reactors.VolumeProvisionerController))
}

func TestRefusedStorageWritesAreRetried(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		seen := map[string]bool{}
		once := func(what string) error {
			if !seen[what] {
				seen[what] = true
				return errors.New("not yet")
			}
			return nil
		}
		require.NoError(t, c.Add(newClaim("data"), sim.Pod("db", sim.Mounts("data", "/data"))))
		require.NoError(t, c.Admit(
			reactors.Validating("claims", func(r *reactors.Request[*corev1.PersistentVolumeClaim]) error {
				return once(fmt.Sprint(r.Object.Annotations))
			}),
			reactors.Validating("volumes", func(*reactors.Request[*corev1.PersistentVolume]) error { return once("volume") }),
			reactors.Validating("attachments", func(*reactors.Request[*storagev1.VolumeAttachment]) error { return once("attachment") }),
		))
		require.NoError(t, c.Advance(time.Minute))
		requireAttached(t, c, c.Pods()[0])
		require.Contains(t, messagesAbout(c, "db", "FailedScheduling"), "not yet")
		require.Contains(t, messagesAbout(c, "data", "ProvisioningFailed"), "not yet")
		require.Contains(t, messagesAbout(c, "db", "FailedAttachVolume"), "not yet")
	}, sim.WithNodes(1))
}

func TestWhatStorageDoesNotDoWarns(t *testing.T) {
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "elastic"}, Provisioner: "disk.example.com",
		AllowVolumeExpansion: ptr.To(true), VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: class.Provisioner}, Spec: storagev1.CSIDriverSpec{StorageCapacity: ptr.To(true)}}
	claim := newClaim("data")
	claim.Spec.StorageClassName, claim.Spec.DataSource = &class.Name, &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: "original"}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(class, driver, claim, sim.Pod("db", sim.Mounts("data", "/data"))))
		require.NoError(t, c.Settle())
		const grow = `{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`
		_, err := c.Client().CoreV1().PersistentVolumeClaims("default").Patch(t.Context(), "data", types.MergePatchType, []byte(grow), metav1.PatchOptions{})
		require.NoError(t, err)
		var fields []string
		for _, w := range c.Warnings() {
			fields = append(fields, w.Field)
		}
		require.Equal(t, []string{"spec.storageCapacity", "spec.dataSource", "spec.resources.requests.storage"}, fields)
	}, sim.WithNodes(1))
}
