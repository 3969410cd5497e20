package apiserver

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/quota"
)

// CountQuotasInBatches has a quota that is written in a batch get its status at once, so that it
// binds the rest of the batch. It is for a cluster that has the quota controller, which cannot run meanwhile.
func (s *Server) CountQuotasInBatches() { s.countsQuotas = true }

// putQuotas stores the status of the quotas that a write was charged to and, if need be, of the one that it wrote.
func (s *Server) putQuotas(w *write) {
	if q, ok := w.obj.(*corev1.ResourceQuota); ok && s.countsQuotas && s.engine.Store.InBatch() {
		if next := quota.NewTally(s.engine.Store, q, s.engine.Loop.Now(), nil).Updated(q); next != nil {
			w.charged = append(w.charged, next)
		}
	}
	for _, q := range w.charged {
		cause := trace.Cause{Actor: "quota-admission", Verb: trace.Update, Subresource: "status", Simulated: true}
		s.engine.Store.Table(kinds.For[*corev1.ResourceQuota]()).Put(q, cause)
	}
}
