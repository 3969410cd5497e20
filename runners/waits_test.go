package runners_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

func TestACountMustHoldForTheWholePeriod(t *testing.T) {
	for name, atFour := range map[string]func() (int, error){
		"it moves":       func() (int, error) { return 4, nil },
		"it is not seen": func() (int, error) { return 3, errors.New("down") },
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			require.NoError(t, runners.WaitForCount(t.Context(), func(context.Context) (int, error) {
				if time.Since(start) == 4*time.Second {
					return atFour()
				}
				return 3, nil
			}, 3, 10*time.Second), name)
			require.Equal(t, 15*time.Second, time.Since(start), name)
		})
	}
}

// rollOut starts to roll out ten replicas, has meddle run three seconds later, and waits.
func rollOut(t *testing.T, strategy appsv1.DeploymentStrategy, meddle func(*sim.Cluster)) (err error) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		web := sim.Deployment("web", 10)
		web.Spec.Strategy = strategy
		require.NoError(t, errors.Join(c.Add(web), c.Settle(), c.Script(sim.Image("v2"), kubeletsim.ReadyAfter(10*time.Second))))
		web.Spec.Template.Spec.Containers[0].Image = "v2"
		_, err = c.Client().AppsV1().Deployments("default").Update(t.Context(), web, metav1.UpdateOptions{})
		require.NoError(t, err)
		injected(t, c, sim.Calls{Caller: "waiter", Skip: 3, Chance: 0.2}, sim.ServerError())
		time.AfterFunc(3500*time.Millisecond, func() { meddle(c) })

		if _, err = runners.WaitForDeploymentRollout(t.Context(), c.ClientFor("waiter"), "", "web", runners.WithTimeout(time.Hour)); err == nil {
			require.Len(t, c.Pods(sim.Ready, sim.Image("v2")), int(*sim.Get[*appsv1.Deployment](c, "web").Spec.Replicas))
		}
	}, sim.WithNodes(2))
	return err
}

func TestARolloutWithinItsBoundsPasses(t *testing.T) {
	limits := func(surge, unavailable string) appsv1.DeploymentStrategy {
		return appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.Parse(surge)), MaxUnavailable: ptr.To(intstr.Parse(unavailable))}}
	}
	for _, strategy := range []appsv1.DeploymentStrategy{{}, {Type: "Recreate"}, limits("1", "0"), limits("0", "5%"), limits("100%", "100%")} {
		require.NoError(t, rollOut(t, strategy, func(*sim.Cluster) {}), "%v", strategy)
	}
	for _, replicas := range []int32{4, 20} {
		require.NoError(t, rollOut(t, appsv1.DeploymentStrategy{}, func(c *sim.Cluster) {
			web := sim.Get[*appsv1.Deployment](c, "web")
			web.Spec.Replicas = &replicas
			_, _ = c.Client().AppsV1().Deployments("default").Update(context.Background(), web, metav1.UpdateOptions{})
		}), "scaled to %d", replicas)
	}
}

func TestASurgeBetweenTwoPollsFailsARollout(t *testing.T) {
	err := rollOut(t, appsv1.DeploymentStrategy{}, func(c *sim.Cluster) {
		sets := c.Client().AppsV1().ReplicaSets("default")
		rs := sim.List[*appsv1.ReplicaSet](c)[0]
		for _, change := range []int32{1, -1} {
			*rs.Spec.Replicas += change
			rs, _ = sets.Update(context.Background(), rs, metav1.UpdateOptions{})
		}
	})
	require.ErrorIs(t, err, runners.ErrOutOfBounds)
	require.ErrorContains(t, err, "asked for 14 pods, and its strategy allows 13")
}

func TestARolloutThatGivesUpEndsTheWait(t *testing.T) {
	err := rollOut(t, appsv1.DeploymentStrategy{}, func(c *sim.Cluster) { _ = c.Script(sim.Image("v2"), kubeletsim.NeverReady()) })
	require.ErrorIs(t, err, runners.ErrProgressDeadline)
	require.ErrorContains(t, err, "5 are up to date and 8 available")
}

func TestAJobThatIsDeletedEndsTheWait(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Add(sim.Job("a")))
		previous, err := runners.WaitForJobComplete(t.Context(), c.Client(), "", "a", runners.WithTimeout(time.Second))
		require.ErrorIs(t, err, runners.ErrTimeout)
		time.AfterFunc(time.Second, func() {
			_ = c.Client().BatchV1().Jobs("default").Delete(t.Context(), "a", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
			_ = c.Add(sim.Job("a"))
		})
		_, err = runners.WaitForJobComplete(t.Context(), c.Client(), "", "a")
		require.ErrorIs(t, err, runners.ErrDeleted)
		successor, err := runners.WaitForJobReplaced(t.Context(), c.Client(), previous)
		require.NoError(t, err)
		require.NotEqual(t, previous.UID, successor.UID)
	}, sim.WithNodes(1))
}
