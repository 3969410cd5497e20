package sim

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Service returns a Service of type ClusterIP that sends TCP port 80 to that of the pods with the
// label app=name. It takes the options [InNamespace] and [Labeled], whose labels it then selects instead.
func Service(name string, opts ...ObjectOption) *corev1.Service {
	b := newBlueprint("Service", name, opts)
	return &corev1.Service{ObjectMeta: b.meta, Spec: corev1.ServiceSpec{Selector: maps.Clone(b.meta.Labels), Ports: []corev1.ServicePort{{Port: 80}}}}
}

// Backends returns copies of the pods that would get a Service's traffic now, by name. The Service
// is named as for [Get]; one that does not exist, or is an ExternalName, has none.
//
// It chooses from the Service's EndpointSlices as kube-proxy does, for each port: the ready endpoints or,
// if there are none, those that are terminating and still serving. For a headless Service it gives the ready
// ones, as DNS does. Slices follow pods a moment later, so Settle first. It leaves out endpoints that are
// not pods, and takes no account of where the traffic comes from, which hints and traffic policies depend on.
func (c *Cluster) Backends(service string) []corev1.Pod {
	return ask(c, "Backends", func(s *store.Store) ([]corev1.Pod, error) {
		svc, err := store.Get[*corev1.Service](s, service)
		if svc == nil || svc.Spec.Type == corev1.ServiceTypeExternalName {
			return nil, err
		}
		var found []*corev1.Pod
		for _, endpoint := range chosenEndpoints(s, svc) {
			if ref := endpoint.TargetRef; ref != nil && ref.Kind == "Pod" {
				pod := store.ViewOf[*corev1.Pod](s).Get(store.Key{Namespace: cmp.Or(ref.Namespace, svc.Namespace), Name: ref.Name})
				if pod != nil && (ref.UID == "" || ref.UID == pod.UID) {
					found = append(found, pod)
				}
			}
		}
		var pods []corev1.Pod
		for _, pod := range slices.Compact(store.Sort(found)) {
			pods = append(pods, *pod.DeepCopy())
		}
		return pods, nil
	})
}

func chosenEndpoints(s *store.Store, svc *corev1.Service) (chosen []*discoveryv1.Endpoint) {
	all := store.ViewOf[*discoveryv1.EndpointSlice](s).List(store.Query{
		Namespace: svc.Namespace, Labels: labels.SelectorFromValidatedSet(labels.Set{discoveryv1.LabelServiceName: svc.Name}),
	})
	if svc.Spec.ClusterIP == corev1.ClusterIPNone {
		chosen, _ = usableEndpoints(all)
		return chosen
	}
	for _, port := range svc.Spec.Ports {
		ready, draining := usableEndpoints(slices.DeleteFunc(slices.Clone(all), func(slice *discoveryv1.EndpointSlice) bool {
			return !slices.ContainsFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
				return ptr.Deref(p.Name, "") == port.Name && ptr.Deref(p.Protocol, corev1.ProtocolTCP) == cmp.Or(port.Protocol, corev1.ProtocolTCP)
			})
		}))
		if chosen = append(chosen, ready...); len(ready) == 0 {
			chosen = append(chosen, draining...)
		}
	}
	return chosen
}

func usableEndpoints(all []*discoveryv1.EndpointSlice) (ready, draining []*discoveryv1.Endpoint) {
	for _, slice := range all {
		for i := range slice.Endpoints {
			switch is := slice.Endpoints[i].Conditions; {
			case ptr.Deref(is.Ready, true):
				ready = append(ready, &slice.Endpoints[i])
			case ptr.Deref(is.Serving, true) && ptr.Deref(is.Terminating, false):
				draining = append(draining, &slice.Endpoints[i])
			}
		}
	}
	return ready, draining
}
