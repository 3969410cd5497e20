package engine

import "time"

// Heartbeats says which nodes have stopped renewing their leases. Every other node
// counts as renewing its own on time, so that a healthy one needs no timer.
type Heartbeats struct {
	last      map[string]time.Time
	listeners []func(node string)
}

// Stop notes that a node has gone silent, and when it last renewed its lease.
func (h *Heartbeats) Stop(node string, last time.Time) {
	if h.last == nil {
		h.last = map[string]time.Time{}
	}
	h.last[node] = last
	h.tell(node)
}

// Resume notes that a node is heard from again, or is gone.
func (h *Heartbeats) Resume(node string) {
	if _, silent := h.last[node]; silent {
		delete(h.last, node)
		h.tell(node)
	}
}

// Silent returns the last heartbeat of a node that has stopped sending them.
func (h *Heartbeats) Silent(node string) (last time.Time, silent bool) {
	last, silent = h.last[node]
	return last, silent
}

// OnChange has f called when a node goes silent or is heard from again. It may queue work, but not write.
func (h *Heartbeats) OnChange(f func(node string)) { h.listeners = append(h.listeners, f) }

func (h *Heartbeats) tell(node string) {
	for _, f := range h.listeners {
		f(node)
	}
}
