package endpointslice

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
)

// capacity is the most endpoints that a slice is given.
const capacity = 100

// A planner works out one sync. It aims for few writes, and not for full slices.
type planner struct {
	backends.Plan
	*roster
	svc       *corev1.Service
	labels    map[string]string
	unplaced  sets.Set[string] // the pods that have changed and have yet to be found in a slice
	unchanged []*discoveryv1.EndpointSlice
}

func (r *roster) plan(svc *corev1.Service, labels map[string]string, existing []*discoveryv1.EndpointSlice, changed sets.Set[string]) *backends.Plan {
	p := &planner{roster: r, svc: svc, labels: labels, unplaced: changed}
	if !r.trusted {
		clear(r.placed)
		p.unplaced = sets.KeySet(r.wanted)
	}
	touched := sets.Set[string]{}
	for pod := range p.unplaced {
		touched.Insert(r.placed[pod])
		delete(r.placed, pod)
	}
	for _, slice := range existing {
		switch {
		case slice.AddressType != discoveryv1.AddressTypeIPv4 || !metav1.IsControlledBy(slice, svc) || len(slice.Endpoints) == 0 && !r.hasPorts(slice):
			p.Delete = append(p.Delete, slice)
		case r.trusted && !touched.Has(slice.Name):
			p.unchanged = append(p.unchanged, slice)
		default:
			p.revise(slice)
		}
	}
	groups := map[string][]*member{}
	for _, pod := range sets.List(p.unplaced) {
		if m := r.wanted[pod]; m != nil {
			groups[m.portsKey] = append(groups[m.portsKey], m)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		p.place(groups[key])
	}
	if len(p.Create)+len(p.Update)+len(p.unchanged) == 0 {
		p.keepPlaceholder()
	}
	p.Recycle(svc)
	for _, slice := range slices.Concat(p.Create, p.Update) {
		slice.Labels = maps.Clone(labels)
	}
	return &p.Plan
}

// revise updates the endpoints that belong in a slice, and drops the others.
func (p *planner) revise(slice *discoveryv1.EndpointSlice) {
	key, same := portsKey(slice), maps.Equal(slice.Labels, p.labels)
	kept := make([]discoveryv1.Endpoint, 0, len(slice.Endpoints))
	for _, endpoint := range slice.Endpoints {
		pod := podOf(endpoint)
		switch m := p.wanted[pod]; {
		case p.trusted && !p.unplaced.Has(pod) && m != nil:
			kept = append(kept, endpoint)
		case m != nil && m.portsKey == key && p.unplaced.Has(pod):
			kept, same = append(kept, m.endpoint), same && reflect.DeepEqual(m.endpoint, endpoint)
			p.placed[pod] = slice.Name
			p.unplaced.Delete(pod)
		}
	}
	switch {
	case len(kept) == 0 && len(slice.Endpoints) > 0:
		p.Delete = append(p.Delete, slice)
	case same && len(kept) == len(slice.Endpoints):
		p.unchanged = append(p.unchanged, slice)
	default:
		p.Update = append(p.Update, backends.Refill(slice, kept))
	}
}

// place puts members with the same ports into slices that are written anyway, fullest first. The
// rest go into new ones, unless they all fit into one other: then into the fullest such.
func (p *planner) place(members []*member) {
	key := members[0].portsKey
	fill := func(slice *discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
		for ; len(members) > 0 && len(slice.Endpoints) < capacity; members = members[1:] {
			slice.Endpoints = append(slice.Endpoints, members[0].endpoint)
		}
		return slice
	}
	fullestFirst := func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(len(b.Endpoints), len(a.Endpoints)) }
	slices.SortStableFunc(p.Update, fullestFirst)
	slices.SortStableFunc(p.unchanged, fullestFirst)
	for _, slice := range p.Update {
		if portsKey(slice) == key {
			fill(slice)
		}
	}
	for len(members) > 0 {
		i := slices.IndexFunc(p.unchanged, func(slice *discoveryv1.EndpointSlice) bool {
			return len(slice.Endpoints)+len(members) <= capacity && portsKey(slice) == key
		})
		if i < 0 {
			p.Create = append(p.Create, fill(backends.NewSlice(p.svc, discoveryv1.AddressTypeIPv4, members[0].ports)))
			continue
		}
		p.Update = append(p.Update, fill(backends.Refill(p.unchanged[i], slices.Clone(p.unchanged[i].Endpoints))))
		p.unchanged = slices.Delete(p.unchanged, i, i+1)
	}
}

// keepPlaceholder leaves a Service that has no endpoints one empty slice, which shows that it has been looked at.
func (p *planner) keepPlaceholder() {
	if len(p.Delete) == 1 {
		if last := p.Delete[0]; len(last.Endpoints)+len(last.Ports) == 0 && last.AddressType == discoveryv1.AddressTypeIPv4 &&
			metav1.IsControlledBy(last, p.svc) && maps.Equal(last.Labels, p.labels) {
			p.Delete = nil
			return
		}
	}
	p.Create = append(p.Create, backends.NewSlice(p.svc, discoveryv1.AddressTypeIPv4, nil))
}

// hasPorts reports whether any wanted endpoint has the ports of the slice.
func (r *roster) hasPorts(slice *discoveryv1.EndpointSlice) bool {
	key := portsKey(slice)
	for _, m := range r.wanted {
		if m.portsKey == key {
			return true
		}
	}
	return false
}

// record notes where a plan that has been carried out put each pod.
func (r *roster) record(plan *backends.Plan) {
	for _, slice := range slices.Concat(plan.Create, plan.Update) {
		for _, endpoint := range slice.Endpoints {
			r.placed[podOf(endpoint)] = slice.Name
		}
	}
}

func podOf(endpoint discoveryv1.Endpoint) string {
	if endpoint.TargetRef == nil {
		return ""
	}
	return endpoint.TargetRef.Name
}

func portsKey(slice *discoveryv1.EndpointSlice) string {
	return backends.PortsKey(backends.PortsOfSlice(slice))
}
