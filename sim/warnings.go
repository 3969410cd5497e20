package sim

import (
	"slices"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// A Warning says where the cluster does less than a real one would, that a
// caller floods it, or that a script has reached no container so far.
type Warning struct {
	Object  string // such as "StatefulSet default/db"; may be empty
	Field   string // such as "spec.topologySpreadConstraints"; may be empty
	Message string
}

// String returns the warning as one line.
func (w Warning) String() string { return engine.Warning(w).String() }

// Warnings returns each warning once, oldest first, up to a thousand of them.
// A test that must not lean on anything unsimulated can require that there are none.
func (c *Cluster) Warnings() (warnings []Warning) {
	c.engine.Read(func() {
		for _, w := range c.warnings() {
			warnings = append(warnings, Warning(w))
		}
	})
	return warnings
}

// warnings needs the engine's lock.
func (c *Cluster) warnings() []engine.Warning {
	if c.kubelets == nil || c.engine.ScriptsMayIdle {
		return c.engine.Warnings()
	}
	return slices.Concat(c.engine.Warnings(), c.kubelets.IdleScripts())
}
