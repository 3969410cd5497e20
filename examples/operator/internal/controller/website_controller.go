// Package controller holds the operator's reconciler.
package controller

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
)

// Finalizer keeps a Website until its host name has been withdrawn.
const Finalizer = "web.example.com/dns"

// DNS is a name service outside the cluster. Both calls may be repeated.
type DNS interface {
	// Publish makes or renews a record, which lapses unless it is renewed.
	Publish(ctx context.Context, host string) error
	// Withdraw removes a record, if there is one.
	Withdraw(ctx context.Context, host string) error
}

// WebsiteReconciler gives each Website a Deployment and a DNS record.
type WebsiteReconciler struct {
	client.Client
	DNS DNS
}

// SetupWithManager has the manager run the reconciler.
func (r *WebsiteReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&webv1.Website{}).Owns(&appsv1.Deployment{}).Complete(r)
}

// Reconcile brings one Website up to date, and returns hourly to renew its record.
func (r *WebsiteReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := &webv1.Website{}
	if err := r.Get(ctx, req.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !site.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, site)
	}
	if controllerutil.AddFinalizer(site, Finalizer) {
		if err := r.Update(ctx, site); err != nil {
			return ctrl.Result{}, fmt.Errorf("adding the finalizer: %w", err)
		}
	}

	deployment, err := r.deploy(ctx, site)
	if err != nil {
		return ctrl.Result{}, fmt.Errorf("deploying: %w", err)
	}
	if err := r.DNS.Publish(ctx, site.Spec.Host); err != nil {
		return ctrl.Result{}, fmt.Errorf("publishing %s: %w", site.Spec.Host, err)
	}

	status := webv1.WebsiteStatus{ObservedGeneration: site.Generation, ReadyReplicas: deployment.Status.ReadyReplicas}
	if site.Status != status {
		site.Status = status
		if err := r.Status().Update(ctx, site); err != nil {
			return ctrl.Result{}, fmt.Errorf("updating the status: %w", err)
		}
	}
	return ctrl.Result{RequeueAfter: time.Hour}, nil
}

// deploy sets only the fields that the Website decides, so that the server's
// defaults do not look like a change.
func (r *WebsiteReconciler) deploy(ctx context.Context, site *webv1.Website) (*appsv1.Deployment, error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, deployment, func() error {
		spec := &deployment.Spec
		if spec.Selector == nil {
			labels := map[string]string{"app": site.Name}
			spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			spec.Template.Labels = labels
			spec.Template.Spec.Containers = []corev1.Container{{Name: "server"}}
		}
		spec.Replicas = site.Spec.Replicas
		spec.Template.Spec.Containers[0].Image = site.Spec.Image
		return ctrl.SetControllerReference(site, deployment, r.Scheme())
	})
	return deployment, err
}

// finalize leaves the Deployment to the garbage collector.
func (r *WebsiteReconciler) finalize(ctx context.Context, site *webv1.Website) error {
	if !controllerutil.RemoveFinalizer(site, Finalizer) {
		return nil
	}
	if err := r.DNS.Withdraw(ctx, site.Spec.Host); err != nil {
		return fmt.Errorf("withdrawing %s: %w", site.Spec.Host, err)
	}
	return client.IgnoreNotFound(r.Update(ctx, site))
}
