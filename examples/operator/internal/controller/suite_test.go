package controller

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	webv1 "github.com/fakecluster/fakecluster/examples/operator/api/v1"
	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

var (
	cluster   *sim.Cluster
	cfg       *rest.Config
	k8sClient client.Client
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Controller Suite")
}

var _ = BeforeSuite(func() {
	logf.SetLogger(GinkgoLogr)
	Expect(webv1.AddToScheme(scheme.Scheme)).To(Succeed())
	crds := []string{filepath.Join("..", "..", "config", "crd", "bases")}

	// In place of:
	//
	//	testEnv = &envtest.Environment{CRDDirectoryPaths: crds, ErrorIfCRDPathMissing: true}
	//	cfg, err = testEnv.Start()
	var err error
	cluster, err = sim.New(sim.WithAPIOnly(), sim.WithWallClock(1), sim.WithCRDValidation(crdvalidation.Upstream()))
	Expect(err).NotTo(HaveOccurred())
	Expect(cluster.LoadFiles(crds)).To(Succeed())
	cfg = cluster.RESTConfig()

	k8sClient, err = client.New(cfg, client.Options{Scheme: scheme.Scheme})
	Expect(err).NotTo(HaveOccurred())
})

var _ = AfterSuite(func() {
	cluster.Close() // in place of testEnv.Stop()
})
