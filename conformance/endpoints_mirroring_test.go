//nolint:staticcheck // Endpoints are deprecated, but still served
package conformance

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

func selectorless(svc *corev1.Service) { svc.Spec.Selector = nil }

func subsetOf(port int32, ips ...string) corev1.EndpointSubset {
	subset := corev1.EndpointSubset{Ports: []corev1.EndpointPort{{Name: fmt.Sprint("p", port), Port: port}}}
	for _, ip := range ips {
		subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: ip})
	}
	return subset
}

func (s *backendSite) handMade(subsets ...corev1.EndpointSubset) {
	must(s.endpoints().Create(s.ctx, &corev1.Endpoints{ObjectMeta: named("web"), Subsets: subsets}, createOpts))
}

func endpointsMirroring(s *backendSite) {
	s.serve(selectorless)
	s.state("no selector")
	first := subsetOf(80, "192.0.2.1", "2001:db8::1")
	first.NotReadyAddresses = []corev1.EndpointAddress{{IP: "192.0.2.2", Hostname: "b", NodeName: ptr.To("n"), TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: "b"}}}
	s.handMade(first, subsetOf(81, "192.0.2.3"), subsetOf(82, "192.0.2.3"))
	s.state("made by hand")
	s.editEndpoints(`{"metadata":{"labels":{"team":"a"},"annotations":{"note":"x","kubectl.kubernetes.io/last-applied-configuration":"{}"}},"subsets":[{"addresses":[{"ip":"192.0.2.9"}]}]}`)
	s.state("changed")
	must(s.endpointSlices().Patch(s.ctx, s.allSlices()[0].Name, types.MergePatchType, []byte(`{"endpoints":[]}`), patchOpts))
	s.await("the slice", func() bool { return len(s.allSlices()[0].Endpoints) == 1 })
	s.state("its slice emptied")
	s.editEndpoints(`{"subsets":null}`)
	s.state("emptied")
	s.editEndpoints(`{"subsets":[{"addresses":[{"ip":"192.0.2.9"}]}]}`)
	s.settle()
	check(s.endpoints().Delete(s.ctx, "web", deleteOpts))
	s.state("filled, and deleted")
}

func endpointsMirroringExceptions(s *backendSite) {
	s.handMade(subsetOf(80, "192.0.2.1"))
	s.state("no Service")
	s.serve(selectorless, func(svc *corev1.Service) { svc.Spec.ClusterIP = corev1.ClusterIPNone })
	s.state("a headless one")
	s.editEndpoints(`{"metadata":{"labels":{"endpointslice.kubernetes.io/skip-mirror":"true"}}}`)
	s.state("skipped")
	s.editEndpoints(`{"metadata":{"labels":null,"annotations":{"control-plane.alpha.kubernetes.io/leader":"me"}}}`)
	s.state("a leader's lock")
	s.editEndpoints(`{"metadata":{"annotations":null}}`)
	s.editService(`{"spec":{"type":"ExternalName","externalName":"example.com"}}`)
	s.state("an ExternalName")
	check(s.services().Delete(s.ctx, "web", deleteOpts))
	s.state("the Service deleted")
}

func endpointsMirroringLimit(s *backendSite) {
	var ips []string
	for i := range 1003 {
		ips = append(ips, fmt.Sprintf("10.1.%d.%d", i/250, i%250+1))
	}
	s.serve(selectorless)
	s.handMade(subsetOf(80, ips...))
	s.sizes("too many", 1000)
	s.events("Endpoints", "web")
}

func endpointsMirroringSelector(s *backendSite) {
	s.backend("a", true)
	s.serve(selectorless)
	s.handMade(subsetOf(80, "192.0.2.1"))
	s.state("made by hand")
	s.editService(`{"spec":{"selector":{"app":"web"}}}`)
	s.state("given a selector")
	s.editService(`{"spec":{"selector":null}}`)
	s.settle()
	s.backend("b", true)
	s.state("without it again, and another pod")
}
