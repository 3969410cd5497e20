package sim

import (
	"fmt"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/reactors"
)

// RESTConfig returns a new configuration for real clients: clientsets, dynamic clients
// and controller-runtime. Its transport is in memory, so it works in a bubble, and its
// host ends in .invalid. It has no rate limit; calls are slowed as for [Cluster.Client].
//
// The trace shows its calls as "user", under the name that it impersonates, or under that of the
// service account whose token it bears.
func (c *Cluster) RESTConfig() *rest.Config { return restConfig(c.plane, user) }

func restConfig(plane component.Doors, actor string) *rest.Config {
	return &rest.Config{Host: "https://fakecluster.invalid", Transport: plane.Transport(actor), QPS: -1}
}

// RESTClientset returns a new real clientset for [Cluster.RESTConfig].
func (c *Cluster) RESTClientset() *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(c.RESTConfig())
}

// Attach has another fake client answered by the cluster: a generated clientset, whose
// kinds need [WithScheme], or client-go's dynamic or metadata fake. Its Tracker becomes
// the cluster's store, so the objects that it was made with, and the reactors that it
// has, no longer count: use [WithObjects], and PrependReactor afterwards.
func (c *Cluster) Attach(client clienttesting.FakeClient) error { return attach(c.plane, user, client) }

func attach(plane component.Doors, actor string, client clienttesting.FakeClient) error {
	if err := plane.Attach(actor, client); err != nil {
		return fmt.Errorf("sim: Attach: %w", err)
	}
	return nil
}

// Admit adds admission hooks, all or none. Mutating ones run first, each sort in the order given.
//
//	c.Admit(reactors.Validating("no-latest", func(r *reactors.Request[*corev1.Pod]) error {
//		if r.Operation == admissionv1.Create && strings.HasSuffix(r.Object.Spec.Containers[0].Image, ":latest") {
//			return errors.New("pin the image")
//		}
//		return nil
//	}))
func (c *Cluster) Admit(hooks ...reactors.Hook) error {
	if err := c.engine.Do(func() error { return c.plane.Admit(hooks) }); err != nil {
		return fmt.Errorf("sim: Admit: %w", err)
	}
	return nil
}

// AddController starts a controller of your own on the cluster's event loop. The trace and its events show it under name.
//
//	c.AddController("builds", reactors.ControllerFunc(reconcile), reactors.For[*Build](), reactors.OwnedBy[*Build, *corev1.Pod]())
func (c *Cluster) AddController(name string, controller reactors.Controller, watches ...reactors.Watch) error {
	if err := c.engine.Do(func() error { return c.plane.AddController(name, controller, watches) }); err != nil {
		return fmt.Errorf("sim: AddController(%q): %w", name, err)
	}
	return nil
}

// Compact forgets the past, as etcd does every five minutes: a watch or list from an
// earlier resourceVersion, and a continue token, then get 410 Gone. Open watches go on.
func (c *Cluster) Compact() error {
	return c.engine.Do(func() error {
		c.engine.Store.Compact()
		return nil
	})
}
