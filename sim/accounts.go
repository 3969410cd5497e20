package sim

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"

	"github.com/fakecluster/fakecluster/internal/store"
)

// ClientAs returns a clientset that acts as a service account, which must exist now. The trace, admission
// hooks and a SelfSubjectReview show it as "system:serviceaccount:namespace:account". It may do
// anything, since RBAC is not enforced. As with [Cluster.ClientFor], the same account gives the same client.
func (c *Cluster) ClientAs(namespace, account string) (*fake.Clientset, error) {
	name, err := c.accountUser(namespace, account)
	if err != nil {
		return nil, fmt.Errorf("sim: ClientAs: %w", err)
	}
	return c.ClientFor(name), nil
}

// RESTConfigAs is [Cluster.RESTConfig] for a client that acts as a service account, as [Cluster.ClientAs] does.
//
// It needs no token, so it never expires. To test with one, from a TokenRequest or a token Secret,
// set the BearerToken of any of the cluster's configurations.
func (c *Cluster) RESTConfigAs(namespace, account string) (*rest.Config, error) {
	name, err := c.accountUser(namespace, account)
	if err != nil {
		return nil, fmt.Errorf("sim: RESTConfigAs: %w", err)
	}
	config := c.RESTConfig()
	config.Transport = c.plane.Transport(name)
	return config, nil
}

func (c *Cluster) accountUser(namespace, account string) (string, error) {
	return "system:serviceaccount:" + namespace + ":" + account, c.engine.Do(func() error {
		if store.ViewOf[*corev1.ServiceAccount](c.engine.Store).Entry(store.Key{Namespace: namespace, Name: account}) == nil {
			return fmt.Errorf("there is no service account %q in the namespace %q: create it or, for the default one of a new namespace, Settle first", account, namespace)
		}
		return nil
	})
}
