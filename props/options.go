package props

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

// An Option configures a [Check]. One that makes no sense fails the test that runs the check.
type Option struct{ apply func(*config) error }

type config struct {
	runs           int
	seed           *uint64
	bounds         Bounds
	generator      *rapid.Generator[Scenario]
	allowed        []Property
	overHTTP       bool
	patience       time.Duration
	scheme         *runtime.Scheme
	clusterOptions []sim.Option
	setUp          []func(*sim.Cluster) error
	normalizers    []func(*unstructured.Unstructured) bool
}

func (c *config) configure(opts []Option) error {
	for _, opt := range opts {
		if opt.apply == nil {
			return errors.New("an Option is empty: make one with a function such as props.WithRuns")
		}
		if err := opt.apply(c); err != nil {
			return err
		}
	}
	return nil
}

func (c *config) allows(p Property) bool { return slices.Contains(c.allowed, p) }

// Allow switches properties off, for code whose policy differs.
func Allow(properties ...Property) Option {
	return Option{func(c *config) error {
		c.allowed = append(c.allowed, properties...)
		return nil
	}}
}

// WithRuns sets how many scenarios are tried. The flag -rapid.checks, or else
// the environment variable RAPID_CHECKS, overrides it.
func WithRuns(n int) Option {
	return Option{func(c *config) error {
		if c.runs = n; n <= 0 {
			return fmt.Errorf("props.WithRuns(%d): the number must be positive", n)
		}
		return nil
	}}
}

// WithSeed sets the seed of the first scenario, from which those of the others follow. Without
// it, the seed is that of the environment variable FAKECLUSTER_SEED, a number or "random", and otherwise 1.
func WithSeed(seed uint64) Option {
	return Option{func(c *config) error {
		c.seed = &seed
		return nil
	}}
}

// WithBounds bounds the check's own generator, or starts it from your objects.
func WithBounds(bounds Bounds) Option {
	return Option{func(c *config) error {
		c.bounds = bounds
		return bounds.validate()
	}}
}

// WithGenerator replaces the check's own generator.
func WithGenerator(g *rapid.Generator[Scenario]) Option {
	return Option{func(c *config) error {
		if c.generator = g; g == nil {
			return errors.New("props.WithGenerator: the generator is nil")
		}
		return nil
	}}
}

// OverHTTP gives the code a real clientset, over the cluster's in-memory transport, and not the fake one.
// It is slower, and has what the fake lacks: contexts, RESTClient and client-go's own retries.
func OverHTTP() Option {
	return Option{func(c *config) error {
		c.overHTTP = true
		return nil
	}}
}

// WithPatience sets how long, in virtual time, the code may leave things as they are before a check takes
// it to have come to rest. Raise it for code that backs off for longer than the default of two minutes.
func WithPatience(d time.Duration) Option {
	return Option{func(c *config) error {
		if c.patience = d; d < time.Second || d > 24*time.Hour {
			return fmt.Errorf("props.WithPatience(%s): it must be between a second and a day", d)
		}
		return nil
	}}
}

// WithScheme makes your Go types known, to each cluster as [sim.WithScheme] does, and to scenario files.
func WithScheme(scheme *runtime.Scheme, clusterScoped ...runtime.Object) Option {
	return Option{func(c *config) error {
		if c.scheme = scheme; scheme == nil {
			return errors.New("props.WithScheme: the scheme is nil")
		}
		c.clusterOptions = append(c.clusterOptions, sim.WithScheme(scheme, clusterScoped...))
		return nil
	}}
}

// WithCluster gives each cluster further options, such as invariants of your own. Scenarios do not record them.
func WithCluster(opts ...sim.Option) Option {
	return Option{func(c *config) error {
		c.clusterOptions = append(c.clusterOptions, opts...)
		return nil
	}}
}

// WithSetUp has f prepare each cluster, with admission hooks for example, before the scenario's objects are added.
func WithSetUp(f func(*sim.Cluster) error) Option {
	return Option{func(c *config) error {
		if f == nil {
			return errors.New("props.WithSetUp: the function is nil")
		}
		c.setUp = append(c.setUp, f)
		return nil
	}}
}
