package portable

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

var (
	waitsLong  = runners.WithTimeout(3 * time.Minute)
	waitsShort = runners.WithTimeout(2 * time.Second)
)

func TestWaitsForJobsToEnd(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		good, late, held := sim.Job("good"), sim.Job("late"), sim.Job("held")
		good.Spec.Template.Spec.NodeSelector = b.selector()
		late.Spec.Template.Spec.NodeSelector, late.Spec.ActiveDeadlineSeconds = map[string]string{poolLabel: "none"}, ptr.To[int64](1)
		held.Spec.Suspend = ptr.To(true)
		for _, job := range []*batchv1.Job{good, late, held} {
			job.Namespace = b.ns
			_, err := b.client.BatchV1().Jobs(b.ns).Create(b.ctx, job, metav1.CreateOptions{})
			require.NoError(t, err)
		}

		job, err := runners.WaitForAnyJobFinished(b.ctx, b.client, runners.JobFilter{Namespace: b.ns, Selector: "app in (good, held)"}, waitsLong)
		require.NoError(t, err)
		require.Equal(t, "good", job.Name)
		job, err = runners.WaitForJobComplete(b.ctx, b.client, b.ns, "good", waitsLong)
		require.NoError(t, err)
		require.EqualValues(t, 1, job.Status.Succeeded)
		_, err = runners.WaitForJobFailed(b.ctx, b.client, b.ns, "good", waitsLong)
		require.ErrorIs(t, err, runners.ErrUnexpected)

		_, err = runners.WaitForJobFailed(b.ctx, b.client, b.ns, "late", waitsLong)
		require.NoError(t, err)
		_, err = runners.WaitForJobComplete(b.ctx, b.client, b.ns, "late", waitsLong)
		require.ErrorIs(t, err, runners.ErrFailed)
		require.ErrorContains(t, err, "DeadlineExceeded")

		_, err = runners.WaitForJobComplete(b.ctx, b.client, b.ns, "held", waitsShort)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "is suspended")
		jobs, err := runners.WaitForJobsAtLeast(b.ctx, b.client, runners.JobFilter{Namespace: b.ns}, 4, waitsShort)
		require.ErrorContains(t, err, "there are only 3")
		require.Len(t, jobs, 3)
	})
}

func TestWaitsForACronJobToReplaceItsJob(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		cron := sim.CronJob("tick", "* * * * *", sim.InNamespace(b.ns))
		cron.Spec.ConcurrencyPolicy, cron.Spec.JobTemplate.Spec.Suspend = batchv1.ReplaceConcurrent, ptr.To(true)
		_, err := b.client.BatchV1().CronJobs(b.ns).Create(b.ctx, cron, metav1.CreateOptions{})
		require.NoError(t, err)
		other := sim.Job("other", sim.InNamespace(b.ns))
		other.Spec.Suspend = ptr.To(true)
		_, err = b.client.BatchV1().Jobs(b.ns).Create(b.ctx, other, metav1.CreateOptions{})
		require.NoError(t, err)

		jobs, err := runners.WaitForJobsAtLeast(b.ctx, b.client, runners.JobFilter{Namespace: b.ns, CronJob: "tick"}, 1, waitsLong)
		require.NoError(t, err)
		require.Len(t, jobs, 1)
		next, err := runners.WaitForJobReplaced(b.ctx, b.client, &jobs[0], waitsLong)

		require.NoError(t, err)
		require.Regexp(t, "^tick-", next.Name)
		require.Greater(t, next.Name, jobs[0].Name)
	})
}

func TestWaitsForADeploymentsRevisionAndRollout(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		b.addNode("a")
		web, deployments := sim.Deployment("web", 8, sim.InNamespace(b.ns), sim.Image("web:1")), b.client.AppsV1().Deployments(b.ns)
		web.Spec.Template.Spec.NodeSelector, web.Spec.MinReadySeconds = b.selector(), 2
		_, err := deployments.Create(b.ctx, web, metav1.CreateOptions{})
		require.NoError(t, err)
		d, err := runners.WaitForDeploymentObserved(b.ctx, b.client, b.ns, "web", waitsLong)
		require.NoError(t, err)
		require.EqualValues(t, 1, d.Status.ObservedGeneration)
		_, err = runners.WaitForDeploymentRollout(b.ctx, b.client, b.ns, "web", waitsLong)
		require.NoError(t, err, "a new Deployment has no bounds")
		setImage := func(image string) {
			web.Spec.Template.Spec.Containers[0].Image = image
			_, err := deployments.Update(b.ctx, web, metav1.UpdateOptions{})
			require.NoError(t, err)
		}

		setImage("web:2")
		d, err = runners.WaitForDeploymentRollout(b.ctx, b.client, b.ns, "web", waitsLong)
		require.NoError(t, err)
		require.EqualValues(t, 8, d.Status.UpdatedReplicas)
		_, err = runners.WaitForDeploymentRevision(b.ctx, b.client, b.ns, "web", runners.Revision{Number: 2, Image: "web:1"}, waitsShort)
		require.ErrorContains(t, err, `at revision 2 it has the images ["web:2"], not "web:1"`)

		web.Spec.MinReadySeconds = 30
		setImage("web:3")
		_, err = runners.WaitForDeploymentRevision(b.ctx, b.client, b.ns, "web", runners.Revision{Number: 3, Image: "web:3"}, waitsLong)
		require.NoError(t, err)
		_, err = runners.WaitForDeploymentRevision(b.ctx, b.client, b.ns, "web", runners.Revision{Number: 2}, waitsLong)
		require.ErrorIs(t, err, runners.ErrUnexpected)
		require.NoError(t, b.client.CoreV1().Pods(b.ns).DeleteCollection(b.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		_, err = runners.WaitForDeploymentRollout(b.ctx, b.client, b.ns, "web", waitsLong)
		require.ErrorIs(t, err, runners.ErrOutOfBounds)
		require.ErrorContains(t, err, "its strategy demands 6")
	})
}

func TestWaitsForANodeChangeThatIsUndoneAtOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		name := b.addNode("a")
		patch := func(patches ...string) func(context.Context) error {
			return func(ctx context.Context) (err error) {
				for _, text := range patches {
					_, failure := b.client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(text), metav1.PatchOptions{})
					err = errors.Join(err, failure)
				}
				return err
			}
		}
		const cordon, uncordon = `{"spec":{"unschedulable":true}}`, `{"spec":{"unschedulable":null}}`
		cordoned := func(node *corev1.Node) bool { return node.Spec.Unschedulable }

		node, err := runners.WaitForNodeChangeAfter(b.ctx, b.client, name, patch(cordon, uncordon), cordoned, waitsLong)
		require.NoError(t, err)
		require.True(t, node.Spec.Unschedulable)

		require.NoError(t, patch(cordon)(b.ctx))
		_, err = runners.WaitForNodeChangeAfter(b.ctx, b.client, name, patch(`{"metadata":{"labels":{"a":"b"}}}`), cordoned, waitsShort)
		require.ErrorIs(t, err, runners.ErrTimeout)
		require.ErrorContains(t, err, "it matched before the action")
	})
}

func TestWaitsForAnEventThatIsNewOrRepeated(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bed) {
		events := b.client.CoreV1().Events(b.ns)
		create := func(ctx context.Context) error {
			_, err := events.Create(ctx, &corev1.Event{
				ObjectMeta: metav1.ObjectMeta{Name: "e"}, InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: b.ns, Name: "p"}, Reason: "Rang", Count: 1,
			}, metav1.CreateOptions{})
			return err
		}
		patch := func(text string) func(context.Context) error {
			return func(ctx context.Context) error {
				_, err := events.Patch(ctx, "e", types.MergePatchType, []byte(text), metav1.PatchOptions{})
				return err
			}
		}
		rang := func(e *corev1.Event) bool { return e.Reason == "Rang" }

		event, err := runners.WaitForEventAfter(b.ctx, b.client, b.ns, create, rang, waitsLong)
		require.NoError(t, err)
		require.EqualValues(t, 1, event.Count)
		_, err = runners.WaitForEventAfter(b.ctx, b.client, b.ns, patch(`{"metadata":{"labels":{"a":"b"}}}`), rang, waitsShort)
		require.ErrorIs(t, err, runners.ErrTimeout)
		event, err = runners.WaitForEventAfter(b.ctx, b.client, b.ns, patch(`{"count":2}`), rang, waitsLong)
		require.NoError(t, err)
		require.EqualValues(t, 2, event.Count)
	})
}
