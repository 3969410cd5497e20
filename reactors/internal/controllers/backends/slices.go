package backends

import (
	"fmt"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// editDelay is how long the real controllers let somebody else's change to a slice stand.
const editDelay = time.Second

// Slices are the EndpointSlices of one controller.
type Slices struct {
	view    store.View[*discoveryv1.EndpointSlice]
	client  engine.Client
	manager string
}

// ManageSlices returns the slices that are labelled as the manager's. When somebody but actor
// changes one, it calls edited with the Service's key, and queues that if the answer is true.
func ManageSlices(e *engine.Engine, actor, manager string, queue *loop.Queue[store.Key], edited func(store.Key) bool) Slices {
	s := Slices{store.ViewOf[*discoveryv1.EndpointSlice](e.Store), e.Client(actor), manager}
	s.view.Subscribe(func(c store.Change) {
		for _, slice := range [...]kinds.Object{c.Old, c.New} {
			if c.Cause.Actor == actor || slice == nil || slice.GetLabels()[discoveryv1.LabelManagedBy] != manager {
				continue
			}
			if key := (store.Key{Namespace: slice.GetNamespace(), Name: slice.GetLabels()[discoveryv1.LabelServiceName]}); edited(key) {
				queue.AddAt(key, e.Loop.Now().Add(editDelay))
			}
		}
	})
	return s
}

// Labels returns the labels that make a slice one of these, and of the Service.
func (s Slices) Labels(service string) labels.Set {
	return labels.Set{discoveryv1.LabelServiceName: service, discoveryv1.LabelManagedBy: s.manager}
}

// Of returns, by name, those of a Service that are not being deleted.
func (s Slices) Of(service store.Key) []*discoveryv1.EndpointSlice {
	found := s.view.List(store.Query{Namespace: service.Namespace, Labels: labels.SelectorFromValidatedSet(s.Labels(service.Name))})
	return store.Sort(slices.DeleteFunc(found, func(slice *discoveryv1.EndpointSlice) bool {
		return slice.DeletionTimestamp != nil || slice.Namespace != service.Namespace
	}))
}

// Untouched reports whether the slice is a fixture that is still as it was given.
func (s Slices) Untouched(slice *discoveryv1.EndpointSlice) bool {
	return Untouched(s.view.Entry(store.KeyOf(slice)))
}

// NewSlice returns an empty slice of a Service or Endpoints.
func NewSlice(owner kinds.Object, addressType discoveryv1.AddressType, ports []Port) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{AddressType: addressType, Ports: slicePorts(ports), ObjectMeta: metav1.ObjectMeta{
		GenerateName: owner.GetName() + "-", Namespace: owner.GetNamespace(), OwnerReferences: []metav1.OwnerReference{workload.ControllerRef(owner)},
	}}
}

// Refill returns a copy of a stored slice with other endpoints.
func Refill(slice *discoveryv1.EndpointSlice, endpoints []discoveryv1.Endpoint) *discoveryv1.EndpointSlice {
	next := *slice
	next.Endpoints = nil
	result := next.DeepCopy()
	result.Endpoints = endpoints
	return result
}

// A Plan is the writes that bring the slices of one owner up to date. The endpoints of its
// slices may share what they point to with stored ones, as the API server never writes there.
type Plan struct {
	Create, Update, Delete []*discoveryv1.EndpointSlice
}

// Recycle has a slice that is to be created take the place of one that is to be deleted, where it can.
func (p *Plan) Recycle(owner kinds.Object) {
	p.Delete = slices.DeleteFunc(p.Delete, func(old *discoveryv1.EndpointSlice) bool {
		i := slices.IndexFunc(p.Create, func(slice *discoveryv1.EndpointSlice) bool { return slice.AddressType == old.AddressType })
		if i < 0 || !metav1.IsControlledBy(old, owner) {
			return false
		}
		p.Create[i].Name, p.Create[i].GenerateName = old.Name, old.GenerateName
		p.Update = append(p.Update, p.Create[i])
		p.Create = slices.Delete(p.Create, i, i+1)
		return true
	})
}

// Carry makes the writes of a plan, up to the first that fails. An owner that is being deleted gets no new slices.
func (s Slices) Carry(p *Plan, owner kinds.Object) error {
	if owner.GetDeletionTimestamp() != nil {
		p.Create = nil
	}
	for _, slice := range p.Create {
		if err := s.client.Create(slice); Mendable(err) != nil {
			return fmt.Errorf("failed to create EndpointSlice for %s: %w", kinds.Describe(owner), err)
		}
	}
	for _, slice := range p.Update {
		if err := s.client.Update(slice); err != nil {
			return fmt.Errorf("failed to update %s EndpointSlice for %s: %w", slice.Name, kinds.Describe(owner), err)
		}
	}
	for _, slice := range p.Delete {
		if err := s.client.Delete(slice, metav1.DeleteOptions{}); err != nil {
			return fmt.Errorf("failed to delete %s EndpointSlice for %s: %w", slice.Name, kinds.Describe(owner), err)
		}
	}
	return nil
}
