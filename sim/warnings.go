package sim

import "github.com/fakecluster/fakecluster/internal/engine"

// A Warning says where the cluster does less than a real one would, or that a
// caller floods it.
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
		for _, w := range c.engine.Warnings() {
			warnings = append(warnings, Warning(w))
		}
	})
	return warnings
}
