package sim

// StopKubelet stops a node's kubelet.
func (c *Cluster) StopKubelet(node string) error {
	return c.engine.Do(func() error { return c.kubelets.StopKubelet(node) })
}

// StartKubelet starts a node's kubelet again.
func (c *Cluster) StartKubelet(node string) error {
	return c.engine.Do(func() error { return c.kubelets.StartKubelet(node) })
}
