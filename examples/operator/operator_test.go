package operator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
	"github.com/fakecluster/fakecluster/examples/operator/internal/controller"
	"github.com/fakecluster/fakecluster/examples/operator/internal/dnstest"
	"github.com/fakecluster/fakecluster/sim"
)

const host = "shop.example.com"

// createShop creates a Website, and gives the operator and the cluster a minute to act.
func createShop(t *testing.T, api client.Client) *webv1.Website {
	t.Helper()
	site := &webv1.Website{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"},
		Spec:       webv1.WebsiteSpec{Host: host, Image: "shop:1"},
	}
	require.NoError(t, api.Create(t.Context(), site))
	time.Sleep(time.Minute)
	require.NoError(t, api.Get(t.Context(), client.ObjectKeyFromObject(site), site))
	return site
}

func TestRecordIsRenewedHourlyForADay(t *testing.T) {
	inCluster(t, func(t *testing.T, c *sim.Cluster, api client.Client) {
		var dns dnstest.Zone
		startOperator(t, c, &dns, ctrl.Options{})
		site := createShop(t, api)
		require.Equal(t, webv1.WebsiteStatus{ObservedGeneration: 1, ReadyReplicas: 2}, site.Status)
		pods := c.Observe("deployment/shop")
		before := len(dns.Published(host))

		time.Sleep(24 * time.Hour)

		// About every ten hours the cache resyncs both kinds, which adds reconciles.
		times := dns.Published(host)
		require.GreaterOrEqual(t, len(times)-before, 24)
		require.LessOrEqual(t, len(times)-before, 24+4)
		for i := before; i < len(times); i++ {
			require.LessOrEqual(t, times[i].Sub(times[i-1]), time.Hour)
		}
		require.Len(t, c.Pods(sim.Ready, sim.Image("shop:1")), 2)
		require.Equal(t, 2, pods.LowestReady())
		require.Empty(t, c.Warnings())
	})
}

func TestDeletionWithdrawsTheRecordAndCollectsThePods(t *testing.T) {
	inCluster(t, func(t *testing.T, c *sim.Cluster, api client.Client) {
		var dns dnstest.Zone
		startOperator(t, c, &dns, ctrl.Options{})
		site := createShop(t, api)
		require.Equal(t, []string{controller.Finalizer}, site.Finalizers)
		require.NotEmpty(t, dns.Published(host))
		require.Len(t, c.Pods(sim.Ready), 2)

		require.NoError(t, api.Delete(t.Context(), site))
		require.NoError(t, c.Settle())

		require.Empty(t, dns.Published(host))
		require.True(t, apierrors.IsNotFound(api.Get(t.Context(), client.ObjectKeyFromObject(site), site)))
		require.Empty(t, sim.List[*appsv1.Deployment](c))
		require.Empty(t, sim.List[*appsv1.ReplicaSet](c))
		require.Empty(t, c.Pods())
	})
}

func TestStandbyTakesOverWhenTheLeaseExpires(t *testing.T) {
	inCluster(t, func(t *testing.T, c *sim.Cluster, api client.Client) {
		// Without LeaderElectionReleaseOnCancel, a manager that stops keeps its
		// lease, as one that crashes does.
		elected := ctrl.Options{
			LeaderElection: true, LeaderElectionNamespace: "default", LeaderElectionID: "website-operator",
			LeaseDuration: new(time.Minute),
		}
		holder := func() string {
			return *sim.Get[*coordinationv1.Lease](c, "website-operator").Spec.HolderIdentity
		}

		// Each manager has a zone of its own, which shows who reconciled.
		var leader, standby dnstest.Zone
		crash := startOperator(t, c, &leader, elected)
		time.Sleep(time.Second)
		first := holder()
		startOperator(t, c, &standby, elected)
		site := createShop(t, api)
		time.Sleep(5 * time.Minute)
		require.NotEmpty(t, leader.Published(host))
		require.Empty(t, standby.Published(host))

		crash()
		site.Spec.Image = "shop:2"
		require.NoError(t, api.Update(t.Context(), site))

		time.Sleep(55 * time.Second)
		require.Equal(t, first, holder())
		require.Empty(t, standby.Published(host))
		require.Len(t, c.Pods(sim.Ready, sim.Image("shop:1")), 2)

		time.Sleep(15 * time.Second)
		require.NotEqual(t, first, holder())
		require.NotEmpty(t, standby.Published(host))
		require.NoError(t, c.Settle())
		require.Len(t, c.Pods(sim.Ready, sim.Image("shop:2")), 2)
		require.Empty(t, c.Pods(sim.Image("shop:1")))
		require.Empty(t, c.Warnings())
	})
}
