package services

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

const (
	firstNodePort, lastNodePort = 30000, 32767
	staticNodePorts             = 86
)

var (
	errPortTaken = errors.New("provided port is already allocated")
	errPortRange = fmt.Errorf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, lastNodePort)
	errRangeFull = errors.New("range is full")
)

func heldPorts(svc *corev1.Service) (held []int32) {
	if !servicespec.HasNodePorts(svc) {
		return nil
	}
	for _, port := range svc.Spec.Ports {
		held = append(held, port.NodePort)
	}
	return slices.DeleteFunc(append(held, svc.Spec.HealthCheckNodePort), func(port int32) bool { return port == 0 })
}

// getsNodePorts reports whether ports that ask for no node port are given one.
func getsNodePorts(svc *corev1.Service) bool {
	return svc.Spec.Type == corev1.ServiceTypeNodePort || servicespec.LoadBalancer(svc) && ptr.Deref(svc.Spec.AllocateLoadBalancerNodePorts, true)
}

// keepNodePorts fills in the node ports that an update leaves out. It knows a port by its name.
func keepNodePorts(svc, old *corev1.Service) {
	if servicespec.HasHealthCheck(svc) && servicespec.HasHealthCheck(old) {
		svc.Spec.HealthCheckNodePort = cmp.Or(svc.Spec.HealthCheckNodePort, old.Spec.HealthCheckNodePort)
	}
	if !getsNodePorts(svc) || !getsNodePorts(old) {
		return
	}
	asked, before := sets.New(heldPorts(svc)...), map[string]int32{}
	for _, port := range old.Spec.Ports {
		if !asked.Has(port.NodePort) {
			before[port.Name] = port.NodePort
		}
	}
	for i := range svc.Spec.Ports {
		port := &svc.Spec.Ports[i]
		port.NodePort = cmp.Or(port.NodePort, before[port.Name])
	}
}

// A portRequest gives node ports to one version of a Service.
type portRequest struct {
	*Allocator
	svc    *corev1.Service
	dryRun bool
	given  sets.Set[int32]
	latest int32
}

func (r *portRequest) allocate(old *corev1.Service) (err error) {
	if !servicespec.HasNodePorts(r.svc) {
		return nil
	}
	if r.given = sets.New[int32](); old == nil {
		err = r.forCreate()
	} else {
		err = r.forUpdate(old)
	}
	if err != nil || !servicespec.HasHealthCheck(r.svc) || old != nil && servicespec.HasHealthCheck(old) {
		return err
	}
	port := &r.svc.Spec.HealthCheckNodePort
	which := "requested"
	if *port == 0 {
		which = "a"
	}
	if err := r.take(port); err != nil {
		return apierrors.NewInternalError(fmt.Errorf("failed to allocate %s HealthCheck NodePort %d: %w", which, *port, err))
	}
	return nil
}

// forCreate has ports of one number share a node port, unless they ask for different ones.
func (r *portRequest) forCreate() error {
	ports := r.svc.Spec.Ports
	asked, shared := map[int32]int32{}, map[int32]int32{}
	for _, port := range ports {
		asked[port.Port] = cmp.Or(asked[port.Port], port.NodePort)
	}
	for i := range ports {
		port := &ports[i]
		if port.NodePort == 0 && !getsNodePorts(r.svc) {
			continue
		}
		port.NodePort = cmp.Or(port.NodePort, shared[port.Port], asked[port.Port])
		if port.NodePort == 0 || port.NodePort != shared[port.Port] {
			if err := r.takeFor(i); err != nil {
				return err
			}
		}
		shared[port.Port] = cmp.Or(shared[port.Port], port.NodePort)
	}
	return nil
}

// forUpdate lets ports of different protocols share any node port that the Service has.
func (r *portRequest) forUpdate(old *corev1.Service) error {
	type use struct {
		protocol corev1.Protocol
		nodePort int32
	}
	own, uses := sets.New(heldPorts(old)...).Delete(old.Spec.HealthCheckNodePort), sets.New[use]()
	for i := range r.svc.Spec.Ports {
		port := &r.svc.Spec.Ports[i]
		if port.NodePort == 0 && !getsNodePorts(r.svc) {
			continue
		}
		if !own.Has(port.NodePort) && !r.given.Has(port.NodePort) {
			if err := r.takeFor(i); err != nil {
				return err
			}
		}
		u := use{port.Protocol, port.NodePort}
		if uses.Has(u) {
			return &apierrors.StatusError{ErrStatus: metav1.Status{
				Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: fmt.Sprintf("duplicate nodePort: %v", u),
			}}
		}
		uses.Insert(u)
	}
	return nil
}

// takeFor takes the node port of the Service's port i.
func (r *portRequest) takeFor(i int) error {
	port := &r.svc.Spec.Ports[i].NodePort
	switch err := r.take(port); {
	case errors.Is(err, errRangeFull):
		return apierrors.NewInternalError(fmt.Errorf("failed to allocate a nodePort: %w", err))
	case err != nil:
		return invalid(r.svc, field.Invalid(specPath.Child("ports").Index(i).Child("nodePort"), *port, err.Error()))
	}
	return nil
}

// take checks the port that is asked for, or replaces a zero with a free one.
// A dry run ignores the range, and counts on from the latest port that it took.
func (r *portRequest) take(port *int32) error {
	switch {
	case *port == 0 && r.dryRun:
		for *port = cmp.Or(r.latest, lastNodePort+1) + 1; r.taken(*port); {
			*port++
		}
	case *port == 0:
		offset, found := r.pick(staticNodePorts, lastNodePort-firstNodePort+1, func(offset int) bool { return r.taken(firstNodePort + int32(offset)) })
		if !found {
			return errRangeFull
		}
		*port = firstNodePort + int32(offset)
	case !r.dryRun && (*port < firstNodePort || *port > lastNodePort):
		return errPortRange
	case r.taken(*port):
		return errPortTaken
	}
	r.given.Insert(*port)
	r.latest = *port
	return nil
}

func (r *portRequest) taken(port int32) bool { return r.given.Has(port) || r.nodePorts.Taken(port) }
