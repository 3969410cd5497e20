//nolint:staticcheck // Endpoints are deprecated, but still served
package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	typeddiscoveryv1 "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/utils/ptr"
)

// A backendSite is a session about the Service "web", whose pods are on a node with no running kubelet.
type backendSite struct {
	*session
	home string // the node
	ips  int
}

func withBackends(run func(*backendSite)) func(*session) {
	return func(s *session) {
		site := &backendSite{session: s, home: s.addNode("a", "8")}
		must(s.nodes().Patch(s.ctx, site.home, types.MergePatchType, []byte(`{"metadata":{"labels":{"topology.kubernetes.io/zone":"north"}}}`), patchOpts))
		s.silence(site.home)
		s.t.Cleanup(func() {
			_ = s.services().Delete(s.ctx, "web", deleteOpts)
			_ = s.pods().DeleteCollection(s.ctx, withoutGrace, listOpts)
		})
		run(site)
	}
}

func withoutBackends(run func(*backendSite)) func(*session) {
	return func(s *session) { run(&backendSite{session: s}) }
}

func (s *backendSite) endpoints() typedcorev1.EndpointsInterface {
	return s.client.CoreV1().Endpoints(s.ns)
}

func (s *backendSite) endpointSlices() typeddiscoveryv1.EndpointSliceInterface {
	return s.client.DiscoveryV1().EndpointSlices(s.ns)
}

func (s *backendSite) allSlices() []discoveryv1.EndpointSlice {
	return must(s.endpointSlices().List(s.ctx, listOpts)).Items
}

// serve creates the Service, which sends port 80 to 8080 of the pods of app=web.
func (s *backendSite) serve(edits ...func(*corev1.Service)) *corev1.Service {
	svc := &corev1.Service{ObjectMeta: named("web"), Spec: corev1.ServiceSpec{
		Selector: app("web"), Ports: []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(8080)}},
	}}
	for _, edit := range edits {
		edit(svc)
	}
	return must(s.services().Create(s.ctx, svc, createOpts))
}

func (s *backendSite) editService(patch string) {
	must(s.services().Patch(s.ctx, "web", types.MergePatchType, []byte(patch), patchOpts))
}

func (s *backendSite) editEndpoints(patch string) {
	must(s.endpoints().Patch(s.ctx, "web", types.MergePatchType, []byte(patch), patchOpts))
}

// backend creates a running pod of app=web with the next address.
func (s *backendSite) backend(name string, ready bool, edits ...func(*corev1.Pod)) {
	pod := newPod(name, "web", s.home)
	for _, edit := range edits {
		edit(pod)
	}
	must(s.pods().Create(s.ctx, pod, createOpts))
	s.ips++
	s.mergeIntoPod(name, fmt.Sprintf(`{"status":{"phase":"Running","podIP":"10.1.%d.%d",%s}}`, s.ips/250, s.ips%250+1, readiness(ready, "")), "status")
}

// readiness is the conditions of a pod's status, in JSON. since may be empty.
func readiness(ready bool, since string) string {
	if since != "" {
		since = `,"lastTransitionTime":"` + since + `"`
	}
	return `"conditions":[{"type":"Ready","status":"` + map[bool]string{true: "True", false: "False"}[ready] + `"` + since + `}]`
}

func (s *backendSite) setReady(name string, ready bool) {
	s.mergeIntoPod(name, `{"status":{`+readiness(ready, "")+`}}`, "status")
}

// state notes the Endpoints and every slice. It sorts what a real cluster orders by chance or by hash.
func (s *backendSite) state(label string) {
	s.settle()
	s.notef("%s", label)
	endpoints, err := s.endpoints().Get(s.ctx, "web", getOpts)
	if apierrors.IsNotFound(err) {
		s.notef("  no Endpoints")
	} else {
		check(err)
		s.notef("  Endpoints %s", describeMeta(&endpoints.ObjectMeta))
		s.lines = append(s.lines, sortedTexts(endpoints.Subsets, describeSubset)...)
	}
	s.lines = append(s.lines, sortedTexts(s.allSlices(), describeSlice)...)
}

func sortedTexts[T any](items []T, describe func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, describe(item))
	}
	slices.Sort(texts)
	return texts
}

// describeMeta leaves out the trigger time, whose presence depends on how changes fall into syncs.
func describeMeta(m *metav1.ObjectMeta) string {
	annotations := maps.Clone(m.Annotations)
	delete(annotations, corev1.EndpointsLastChangeTriggerTime)
	return fmt.Sprintf("labels %v annotations %v owners %v", m.Labels, annotations,
		sortedTexts(m.OwnerReferences, func(ref metav1.OwnerReference) string { return ref.Kind + "/" + ref.Name }))
}

func optional[T any](label string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(" %s=%v", label, *value)
}

func describeTarget(ref *corev1.ObjectReference) string {
	if ref == nil {
		return ""
	}
	return " " + ref.Kind + "/" + ref.Name
}

func describeSubset(subset corev1.EndpointSubset) string {
	text := fmt.Sprintf("    subset %v", sortedTexts(subset.Ports, func(p corev1.EndpointPort) string {
		return fmt.Sprintf("%s:%d/%s%s", p.Name, p.Port, p.Protocol, optional("app", p.AppProtocol))
	}))
	for i, a := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
		text += fmt.Sprintf("\n      %s%s ready=%t hostname=%q%s", a.IP, describeTarget(a.TargetRef), i < len(subset.Addresses), a.Hostname, optional("node", a.NodeName))
	}
	return text
}

func describeSlice(slice discoveryv1.EndpointSlice) string {
	ports := sortedTexts(slice.Ports, func(p discoveryv1.EndpointPort) string {
		return fmt.Sprintf("%s:%d/%s%s", *p.Name, ptr.Deref(p.Port, 0), *p.Protocol, optional("app", p.AppProtocol))
	})
	head := fmt.Sprintf("  slice %s* %s %v %s", slice.GenerateName, slice.AddressType, ports, describeMeta(&slice.ObjectMeta))
	return strings.Join(append([]string{head}, sortedTexts(slice.Endpoints, func(e discoveryv1.Endpoint) string {
		return fmt.Sprint("      ", e.Addresses, describeTarget(e.TargetRef), optional("ready", e.Conditions.Ready), optional("serving", e.Conditions.Serving),
			optional("terminating", e.Conditions.Terminating), optional("hostname", e.Hostname), optional("node", e.NodeName), optional("zone", e.Zone), optional("hints", e.Hints))
	})...), "\n")
}

// sizes waits until the slices have that many endpoints, and notes how they and the Endpoints share them.
func (s *backendSite) sizes(label string, total int) {
	var sizes []int
	s.awaitSlowly(label, func() bool {
		sum := 0
		sizes = nil
		for _, slice := range s.allSlices() {
			sum, sizes = sum+len(slice.Endpoints), append(sizes, len(slice.Endpoints))
		}
		return sum == total
	})
	s.settle()
	slices.Sort(sizes)
	endpoints := must(s.endpoints().Get(s.ctx, "web", getOpts))
	s.notef("%s: slices of %v, Endpoints %s", label, sizes, describeMeta(&endpoints.ObjectMeta))
	s.lines = append(s.lines, sortedTexts(endpoints.Subsets, func(subset corev1.EndpointSubset) string {
		return fmt.Sprintf("  port %d: %d ready from %s to %s, %d not", subset.Ports[0].Port, len(subset.Addresses),
			subset.Addresses[0].IP, subset.Addresses[len(subset.Addresses)-1].IP, len(subset.NotReadyAddresses))
	})...)
}
