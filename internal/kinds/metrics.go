package kinds

import "sync"

// metricsGroup is the group of the resources that metrics-server adds to a cluster.
const metricsGroup = "metrics.k8s.io"

var metricsResources = sync.OnceValue(func() []*Resource {
	measured := func(plural, kind string, namespaced bool) *Resource {
		def := &Definition{}
		def.Names.Plural, def.Names.Kind, def.Version.Name, def.Version.Served = plural, kind, "v1beta1", true
		r := customResource(metricsGroup, namespaced, def)
		r.Stored, def.Names.Singular = false, ""
		return r
	}
	return []*Resource{measured("nodes", "NodeMetrics", false), measured("pods", "PodMetrics", true)}
})

// ServeMetrics adds NodeMetrics and PodMetrics. It is for a cluster that is still being made.
func (c *Catalog) ServeMetrics() {
	c.registered = append(c.registered, metricsResources()...)
	c.publish(c.Edition().defined)
}

// Measured is true of NodeMetrics and PodMetrics, which are computed when they are read.
func (r *Resource) Measured() bool { return !r.Stored && r.Group == metricsGroup }
