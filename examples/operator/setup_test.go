package operator

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/testr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
	"github.com/fakecluster/fakecluster/examples/operator/internal/controller"
	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

func TestMain(m *testing.M) {
	// The global logger can be set only once, so it cannot belong to a test.
	ctrl.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// inCluster runs f in a cluster that has three nodes and the operator's CRD.
func inCluster(t *testing.T, f func(*testing.T, *sim.Cluster, client.Client)) {
	t.Helper()
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.LoadFiles([]string{"config/crd/bases"}))
		api, err := client.New(c.RESTConfig(), client.Options{Scheme: newScheme(t)})
		require.NoError(t, err)
		f(t, c, api)
	}, sim.WithNodes(3), sim.WithCRDValidation(crdvalidation.Upstream()))
}

// startOperator runs a manager until stop is called or the test ends.
func startOperator(t *testing.T, c *sim.Cluster, dns controller.DNS, options ctrl.Options) (stop func()) {
	t.Helper()
	options.Scheme = newScheme(t)
	options.Logger = testr.New(t)
	// A listening socket would stop the bubble's clock.
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	// A controller's name may otherwise be used only once in a process.
	options.Controller.SkipNameValidation = new(true)

	mgr, err := ctrl.NewManager(c.RESTConfig(), options)
	require.NoError(t, err)
	reconciler := &controller.WebsiteReconciler{Client: mgr.GetClient(), DNS: dns}
	require.NoError(t, reconciler.SetupWithManager(mgr))

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

func newScheme(t *testing.T) *runtime.Scheme {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	require.NoError(t, webv1.AddToScheme(scheme))
	return scheme
}
