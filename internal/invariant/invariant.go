// Package invariant is what sim, which enforces invariants, shares with the packages that define them.
package invariant

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// A Cluster is what a rule may read.
type Cluster struct {
	*engine.Engine
	// Lingers is that of the kubelets, or nil if there are no kubelets.
	Lingers func(*corev1.Pod) (stillRuns func() bool)
}

// A Breach is what a rule finds wrong.
type Breach struct {
	// Write is the entry of the trace that is to blame.
	Write   trace.Entry
	Object  kinds.Object
	Message string
	// Involved are the other objects whose writes explain it.
	Involved []kinds.Object
}

// A StartFunc subscribes a rule to one cluster, under its lock, and keeps whatever state it needs for that cluster.
type StartFunc func(c Cluster, report func(Breach)) error

// A Rule is what a sim.Invariant is made of.
type Rule struct {
	name  string
	start StartFunc
}

// New returns a rule.
func New(name string, start StartFunc) Rule { return Rule{name, start} }

// Name returns the rule's name.
func (r Rule) Name() string { return r.name }

// Start has the rule follow a cluster.
func (r Rule) Start(c Cluster, report func(Breach)) error { return r.start(c, report) }
