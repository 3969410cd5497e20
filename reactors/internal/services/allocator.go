// Package services gives Services their cluster IPs and node ports.
package services

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// An Allocator serves one cluster.
type Allocator struct{}

// NewAllocator returns the allocator of e.
func NewAllocator(e *engine.Engine) *Allocator { return &Allocator{} }

// Allocate completes a defaulted Service before it is validated. For a create, old is nil.
// What it gives is taken only once the Service is stored.
func (a *Allocator) Allocate(svc, old *corev1.Service, dryRun bool) error { return nil }
