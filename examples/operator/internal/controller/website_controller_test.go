package controller

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
	"github.com/fakecluster/fakecluster/examples/operator/internal/dnstest"
)

var _ = Describe("Website controller", func() {
	const (
		host     = "shop.example.com"
		timeout  = 10 * time.Second
		interval = 10 * time.Millisecond
	)
	var (
		key  client.ObjectKey
		site *webv1.Website
		dns  *dnstest.Zone
	)

	// Nothing is collected here, so each spec has a namespace of its own.
	BeforeEach(func(ctx context.Context) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
		Expect(k8sClient.Create(ctx, namespace)).To(Succeed())
		site = &webv1.Website{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "shop"},
			Spec:       webv1.WebsiteSpec{Host: host, Image: "shop:1"},
		}
		Expect(k8sClient.Create(ctx, site)).To(Succeed())
		key, dns = client.ObjectKeyFromObject(site), &dnstest.Zone{}
	})

	Context("when the API server applies the schema", func() {
		It("defaults the replicas", func() {
			Expect(site.Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
		})

		It("refuses a change of host", func(ctx context.Context) {
			site.Spec.Host = "other.example.com"
			err := k8sClient.Update(ctx, site)
			Expect(err).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
			Expect(err).To(MatchError(ContainSubstring("host is immutable")))
		})
	})

	Context("when Reconcile is called directly", func() {
		It("deploys the site, and finalizes it", func(ctx context.Context) {
			reconciler := &WebsiteReconciler{Client: k8sClient, DNS: dns}
			request := ctrl.Request{NamespacedName: key}

			By("reconciling the new site")
			Expect(reconciler.Reconcile(ctx, request)).To(Equal(ctrl.Result{RequeueAfter: time.Hour}))
			Expect(k8sClient.Get(ctx, key, site)).To(Succeed())
			Expect(site.Finalizers).To(ConsistOf(Finalizer))
			Expect(site.Status.ObservedGeneration).To(Equal(site.Generation))
			deployment := &appsv1.Deployment{}
			Expect(k8sClient.Get(ctx, key, deployment)).To(Succeed())
			Expect(metav1.IsControlledBy(deployment, site)).To(BeTrue())

			By("deleting it, which the finalizer holds up")
			Expect(k8sClient.Delete(ctx, site)).To(Succeed())
			Expect(k8sClient.Get(ctx, key, site)).To(Succeed())
			Expect(dns.Published(host)).To(HaveLen(1))

			By("reconciling it again")
			Expect(reconciler.Reconcile(ctx, request)).To(BeZero())
			Expect(k8sClient.Get(ctx, key, site)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
			Expect(dns.Published(host)).To(BeEmpty())
		})
	})

	Context("when a manager runs", func() {
		var deployment *appsv1.Deployment

		BeforeEach(func(ctx context.Context) {
			mgr, err := ctrl.NewManager(cfg, ctrl.Options{
				Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{key.Namespace: {}}},
				Metrics:    metricsserver.Options{BindAddress: "0"},
				Controller: config.Controller{SkipNameValidation: new(true)},
			})
			Expect(err).NotTo(HaveOccurred())
			Expect((&WebsiteReconciler{Client: mgr.GetClient(), DNS: dns}).SetupWithManager(mgr)).To(Succeed())

			running, cancel := context.WithCancel(context.Background())
			done := make(chan error, 1)
			go func() { done <- mgr.Start(running) }()
			DeferCleanup(func() error {
				cancel()
				return <-done
			})

			deployment = &appsv1.Deployment{}
			Eventually(func() error { return k8sClient.Get(ctx, key, deployment) }, timeout, interval).Should(Succeed())
		})

		It("reports the Deployment's ready replicas", func(ctx context.Context) {
			readyReplicas := func(g Gomega) int32 {
				g.Expect(k8sClient.Get(ctx, key, site)).To(Succeed())
				return site.Status.ReadyReplicas
			}
			Consistently(readyReplicas, 200*time.Millisecond, interval).Should(BeZero())

			By("playing the part of the Deployment controller")
			deployment.Status = appsv1.DeploymentStatus{Replicas: 2, ReadyReplicas: 2}
			Expect(k8sClient.Status().Update(ctx, deployment)).To(Succeed())
			Eventually(readyReplicas, timeout, interval).Should(BeEquivalentTo(2))
		})

		It("replaces a deleted Deployment", func(ctx context.Context) {
			deleted := deployment.UID
			Expect(k8sClient.Delete(ctx, deployment)).To(Succeed())
			Eventually(func(g Gomega) {
				g.Expect(k8sClient.Get(ctx, key, deployment)).To(Succeed())
				g.Expect(deployment.UID).NotTo(Equal(deleted))
			}, timeout, interval).Should(Succeed())
		})
	})
})
