package sim

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors"
)

type registration struct {
	scheme        *runtime.Scheme
	clusterScoped []runtime.Object
}

// WithScheme makes a scheme's Go types known, so that typed objects can be added, queried,
// admitted and served to a generated fake (see [Cluster.Attach]).
//
// A kind that has no CRD is served all the same, with its Go type for a schema: namespaced unless an
// object of it is among clusterScoped, with a status subresource if it has a Status
// field, and under the plural that a client generator would give it.
func WithScheme(scheme *runtime.Scheme, clusterScoped ...runtime.Object) Option {
	return Option{func(c *config) error {
		c.schemes = append(c.schemes, registration{scheme, clusterScoped})
		return nil
	}}
}

// A CRDValidator applies the schemas of CRDs. Package crdvalidation makes one.
type CRDValidator kinds.Validator

// WithCRDValidation has CRDs checked in full, and their objects pruned, defaulted and
// validated, CEL rules included. Its argument is crdvalidation.Upstream(), from a package
// that is slow to compile. Without it, each CRD gets a warning that its schema is not applied.
func WithCRDValidation(upstream CRDValidator) Option {
	return Option{func(c *config) error {
		if c.compiler = kinds.Validator(upstream).Compiler(); c.compiler == nil {
			return errors.New("sim.WithCRDValidation: the validator is empty: pass crdvalidation.Upstream()")
		}
		return nil
	}}
}

// WithoutControllers switches built-in controllers off, so that yours can take their place.
//
//	sim.WithoutControllers(reactors.DeploymentController)
func WithoutControllers(controllers ...reactors.ControllerName) Option {
	return Option{func(c *config) error {
		for _, name := range controllers {
			c.without = append(c.without, string(name))
		}
		return nil
	}}
}

// WithAPIOnly leaves out the controllers, the scheduler and the kubelets, as envtest does.
// Nothing is then collected, a deleted namespace stays Terminating, there are no
// default service accounts or storage class, and pods need no service account.
func WithAPIOnly() Option {
	return Option{func(c *config) error {
		c.apiOnly = true
		return nil
	}}
}
