package portable

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

func TestCase16VolumesDetachFirst(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addDatabase(corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: b.ns}})
		attachments, name := b.client.StorageV1().VolumeAttachments(), ""
		b.await("an attachment", func() bool {
			list, err := attachments.List(b.ctx, metav1.ListOptions{})
			require.NoError(t, err)
			if i := slices.IndexFunc(list.Items, func(a storagev1.VolumeAttachment) bool { return a.Spec.NodeName == b.node }); i >= 0 {
				name = list.Items[i].Name
			}
			return name != ""
		})
		patch := func(body string, subresource ...string) {
			b.ok(attachments.Patch(b.ctx, name, types.MergePatchType, []byte(body), metav1.PatchOptions{}, subresource...))
		}
		patch(`{"status":{"attached":true}}`, "status")
		patch(`{"metadata":{"finalizers":["` + drainFinalizer + `"]}}`) // a driver that is slow to detach
		b.await("the node's status", func() bool { return len(b.getNode(b.node).Status.VolumesAttached) == 1 })

		b.ok(b.drain(b.once(func(r *drain.Report) bool { return slices.Contains(r.Volumes, b.ns) }, func() { patch(`{"metadata":{"finalizers":null}}`) })))

		_, err := attachments.Get(b.ctx, name, metav1.GetOptions{})
		require.True(t, apierrors.IsNotFound(err))
		require.Empty(t, b.getNode(b.node).Status.VolumesAttached)
	})
}

func TestCase17ARehearsalShowsAStrandedMember(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		spare := b.addNode("b", drainZone("b"))
		db := b.addDatabase(corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}})
		volume, err := b.client.CoreV1().PersistentVolumes().Get(b.ctx, b.ns, metav1.GetOptions{})
		require.NoError(t, err)
		claim, err := b.client.CoreV1().PersistentVolumeClaims(b.ns).Get(b.ctx, "data", metav1.GetOptions{})
		require.NoError(t, err)
		stranded := func(pods []corev1.Pod) bool {
			return len(pods) == 1 && slices.ContainsFunc(pods[0].Status.Conditions, func(c corev1.PodCondition) bool {
				return strings.Contains(c.Message, "1 node(s) didn't match PersistentVolume's node affinity")
			})
		}

		twin, err := sim.New(sim.WithStartTime(time.Now()), sim.WithObjects(b.getNode(b.node), b.getNode(spare), volume, claim, db, &b.list("db")[0]))
		require.NoError(t, err)
		defer twin.Close()
		b.ok(drain.Node(b.ctx, twin.Client(), b.node, drain.WithClock(twin.Clock())))
		require.NoError(t, twin.Settle())
		require.True(t, stranded(twin.Pods()), twin.Diagnosis())
		require.Equal(t, b.node, b.list("db")[0].Spec.NodeName)

		b.ok(b.drain())
		b.await("what the rehearsal foretold", func() bool { return stranded(b.list("db")) })
	})
}

func TestCase20OnlyItsOwnCordonIsUndone(t *testing.T) {
	drainEverywhere(t, func(t *testing.T, b *drainBed) {
		b.addPod("guarded")
		b.addBudget("guarded", "guarded", sim.MinAvailable(1), 1)
		cordonedAfterFailure := func() bool {
			report, err := b.drain(drain.WithTimeout(2 * time.Second))
			require.ErrorIs(t, err, drain.ErrTimeout)
			require.Equal(t, !report.Uncordoned, b.getNode(b.node).Spec.Unschedulable)
			return !report.Uncordoned
		}
		interrupt := func() {
			ctx, cancel := context.WithCancel(b.ctx)
			defer cancel()
			_, err := drain.Node(ctx, b.client, b.node, drain.WithPolicy(drainForced()), b.once(func(r *drain.Report) bool { return r.Cordoned }, cancel))
			require.ErrorIs(t, err, context.Canceled)
			require.True(t, b.getNode(b.node).Spec.Unschedulable)
		}

		b.setCordon(b.node, true)
		require.True(t, cordonedAfterFailure(), "someone else's")

		b.setCordon(b.node, false)
		interrupt()
		require.False(t, cordonedAfterFailure(), "an interrupted run's")

		// The simulator keeps managed fields only for an object that has been applied.
		b.ok(b.client.CoreV1().Nodes().Apply(b.ctx, applycorev1.Node(b.node).WithLabels(b.selector()), metav1.ApplyOptions{FieldManager: "test"}))
		interrupt()
		b.setCordon(b.node, false)
		b.setCordon(b.node, true)
		require.True(t, cordonedAfterFailure(), "someone else's, under the mark of an interrupted run")
	})
}
