package kubeletsim

import "github.com/fakecluster/fakecluster/internal/store"

// down reports whether a node's kubelet is stopped.
func (k *Kubelets) down(node string) bool {
	_, silent := k.engine.Heartbeats.Silent(node)
	return silent
}

// StopKubelet stops a node's kubelet. The caller holds the engine's lock.
func (k *Kubelets) StopKubelet(node string) error {
	k.engine.Heartbeats.Stop(node, k.engine.Loop.Now())
	return nil
}

// StartKubelet starts a node's kubelet again. The caller holds the engine's lock.
func (k *Kubelets) StartKubelet(node string) error {
	k.engine.Heartbeats.Resume(node)
	k.nodeQueue.Add(node)
	for _, pod := range k.pods.List(store.Query{Node: node}) {
		k.podChanged(pod, pod, k.pods.Entry(store.KeyOf(pod)))
	}
	return nil
}
