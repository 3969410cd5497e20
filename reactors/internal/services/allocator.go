// Package services gives Services their IP families, cluster IPs and node ports, as
// a cluster does that has only IPv4.
package services

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

var specPath = field.NewPath("spec")

// An Allocator serves one cluster. A value is taken for as long as a stored Service has it.
type Allocator struct {
	rand      *loop.Rand
	ips       *store.Claims[netip.Addr]
	nodePorts *store.Claims[int32]
}

// NewAllocator returns the allocator of e, which must have no Services yet.
func NewAllocator(e *engine.Engine) *Allocator {
	services := store.ViewOf[*corev1.Service](e.Store)
	return &Allocator{rand: e.Loop.Rand("services"), ips: store.CountClaims(services, heldIPs), nodePorts: store.CountClaims(services, heldPorts)}
}

// Allocate completes a defaulted Service before it is validated. For a create, old is nil.
// What it gives is taken only once the Service is stored.
func (a *Allocator) Allocate(svc, old *corev1.Service, dryRun bool) error {
	if old != nil {
		keepClusterIPs(svc, old)
		keepNodePorts(svc, old)
	} else if svc.Spec.ClusterIP != "" && len(svc.Spec.ClusterIPs) == 0 {
		svc.Spec.ClusterIPs = []string{svc.Spec.ClusterIP}
	}
	if servicespec.HasClusterIP(svc) {
		if errs := chooseFamilies(svc, old); len(errs) > 0 {
			return invalid(svc, errs...)
		}
		if old == nil || !servicespec.HasClusterIP(old) {
			if err := a.allocateIP(svc, dryRun); err != nil {
				return err
			}
		}
	}
	return (&portRequest{Allocator: a, svc: svc, dryRun: dryRun}).allocate(old)
}

// pick returns a free offset under size. It takes one of the first static offsets,
// which people choose by hand, only when no other is left.
func (a *Allocator) pick(static, size int, taken func(offset int) bool) (offset int, found bool) {
	for _, band := range [...]struct{ first, size int }{{static, size - static}, {0, static}} {
		start := int(a.rand.Uint64() % uint64(band.size))
		for i := range band.size {
			if offset := band.first + (start+i)%band.size; !taken(offset) {
				return offset, true
			}
		}
	}
	return 0, false
}

func invalid(svc *corev1.Service, errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, svc.Name, errs)
}
