package operator

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
	"github.com/fakecluster/fakecluster/examples/operator/internal/controller"
	"github.com/fakecluster/fakecluster/examples/operator/internal/dnstest"
	"github.com/fakecluster/fakecluster/props"
)

func TestOperatorEndsTheSameUnderFaults(t *testing.T) {
	scheme := newScheme(t)
	base, err := props.ReadManifests("config/crd/bases")
	require.NoError(t, err)
	base = append(base, &webv1.Website{
		ObjectMeta: metav1.ObjectMeta{Name: "shop"},
		Spec:       webv1.WebsiteSpec{Host: host, Image: "shop:1", Replicas: new(int32(2))},
	})

	props.Controller(func(ctx context.Context, r *props.Run) error {
		mgr, err := ctrl.NewManager(r.RESTConfig, ctrl.Options{
			Scheme:     scheme,
			Metrics:    metricsserver.Options{BindAddress: "0"},
			Controller: config.Controller{SkipNameValidation: new(true)},
		})
		if err != nil {
			return err
		}
		reconciler := &controller.WebsiteReconciler{Client: mgr.GetClient(), DNS: &dnstest.Zone{}}
		if err := reconciler.SetupWithManager(mgr); err != nil {
			return err
		}
		return mgr.Start(ctx)
	}, props.WithScheme(scheme), props.WithBounds(props.Bounds{Base: base}), props.WithRuns(20)).Run(t)
}
