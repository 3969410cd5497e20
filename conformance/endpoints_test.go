package conformance

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

var endpointScenarios = []scenario{
	{"endpoints-objects", withBackends(endpointsObjects)},
	{"endpoints-conditions", withBackends(endpointsConditions)},
	{"endpoints-publish-not-ready", withBackends(endpointsPublishNotReady)},
	{"endpoints-named-ports", withBackends(endpointsNamedPorts)},
	{"endpoints-hostnames", withBackends(endpointsHostnames)},
	{"endpoints-nodes", withBackends(endpointsNodes)},
	{"endpoints-headless", withBackends(endpointsHeadless)},
	{"endpoints-external-name", withBackends(endpointsExternalName)},
	{"endpoints-finished-pods", withBackends(endpointsFinishedPods)},
	{"endpoints-selector", withBackends(endpointsSelector)},
	{"endpoints-placeholder", withBackends(endpointsPlaceholder)},
	{"endpoints-hints", withBackends(endpointsHints)},
	{"endpoints-metadata", withBackends(endpointsMetadata)},
	{"endpoints-trigger-time", withBackends(endpointsTriggerTime)},
	{"endpoints-deletion", withBackends(endpointsDeletion)},
	{"endpoints-edits", withBackends(endpointsEdits)},
	{"endpoints-hundred", withBackends(endpointsHundred)},
	{"endpoints-truncation", withBackends(endpointsTruncation)},
	{"endpoints-mirroring", withoutBackends(endpointsMirroring)},
	{"endpoints-mirroring-exceptions", withoutBackends(endpointsMirroringExceptions)},
	{"endpoints-mirroring-limit", withoutBackends(endpointsMirroringLimit)},
	{"endpoints-mirroring-selector", withBackends(endpointsMirroringSelector)},
	{"endpoints-kubernetes-service", kubernetesService},
}

func endpointsObjects(s *backendSite) {
	s.backend("a", true)
	s.settle()
	s.serve()
	s.settle()
	endpoints, slice := must(s.endpoints().Get(s.ctx, "web", getOpts)), s.allSlices()[0]
	slice.TypeMeta = metav1.TypeMeta{}
	show(s.session, "Endpoints", endpoints)
	show(s.session, "slice", slice)
}

func endpointsConditions(s *backendSite) {
	s.serve()
	s.backend("a", true)
	s.backend("b", false)
	must(s.pods().Create(s.ctx, newPod("no-address", "web", s.home), createOpts))
	s.state("one ready, one not")
	s.setReady("a", false)
	s.setReady("b", true)
	s.state("the other way round")
	check(s.pods().Delete(s.ctx, "a", deleteOpts))
	check(s.pods().Delete(s.ctx, "b", deleteOpts))
	s.state("both terminating")
	check(s.pods().Delete(s.ctx, "a", withoutGrace))
	s.setReady("b", false)
	s.state("one gone, one no longer serving")
}

func endpointsPublishNotReady(s *backendSite) {
	s.serve(func(svc *corev1.Service) { svc.Spec.PublishNotReadyAddresses = true })
	s.backend("a", false)
	s.backend("b", true)
	check(s.pods().Delete(s.ctx, "b", deleteOpts))
	s.state("published")
	s.editService(`{"spec":{"publishNotReadyAddresses":false}}`)
	s.state("no longer")
}

func listening(ports ...corev1.ContainerPort) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports = ports }
}

func endpointsNamedPorts(s *backendSite) {
	http := func(port int32) corev1.ContainerPort { return corev1.ContainerPort{Name: "http", ContainerPort: port} }
	inInit := func(policy *corev1.ContainerRestartPolicy) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "example.com/app:1", RestartPolicy: policy, Ports: []corev1.ContainerPort{http(8080)}}}
		}
	}
	s.backend("a", true, listening(http(8080)))
	s.backend("b", false, listening(http(8081)))
	s.backend("none", true)
	s.backend("udp", true, listening(corev1.ContainerPort{Name: "http", ContainerPort: 8080, Protocol: corev1.ProtocolUDP}))
	s.backend("sidecar", true, inInit(ptr.To(corev1.ContainerRestartPolicyAlways)))
	s.backend("init", true, inInit(nil))
	s.serve(func(svc *corev1.Service) { svc.Spec.Ports[0].TargetPort = intstr.FromString("http") })
	s.state("one named port")
	s.editService(`{"spec":{"ports":[{"name":"web","port":80,"targetPort":"http","appProtocol":"http"},{"name":"dns","port":53,"protocol":"UDP"},{"name":"metrics","port":9090}]}}`)
	s.state("and two by number")
}

func endpointsHostnames(s *backendSite) {
	called := func(hostname, subdomain string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Spec.Hostname, pod.Spec.Subdomain = hostname, subdomain }
	}
	s.serve()
	s.backend("both", true, called("first", "web"))
	s.backend("elsewhere", true, called("second", "other"))
	s.backend("hostname", true, called("third", ""))
	s.backend("subdomain", true, called("", "web"))
	s.state("only under the Service's name")
}

func endpointsNodes(s *backendSite) {
	s.backend("a", true)
	s.serve()
	s.state("in a zone")
	s.patchNode(s.home, `{"metadata":{"labels":{"topology.kubernetes.io/zone":"south"}}}`)
	s.state("the node moved")
	s.backend("b", true)
	s.state("the next sync")
	s.backend("lost", true, func(pod *corev1.Pod) { pod.Spec.NodeName = s.absentNode() })
	s.state("a pod on a node that does not exist")
	s.events("Service", "web")
	s.editService(`{"spec":{"publishNotReadyAddresses":true}}`)
	s.state("published regardless")
}

func endpointsHeadless(s *backendSite) {
	s.backend("a", true)
	s.backend("b", false)
	s.serve(func(svc *corev1.Service) { svc.Spec.ClusterIP = corev1.ClusterIPNone })
	s.state("with a port")
	s.editService(`{"spec":{"ports":null}}`)
	s.state("with none")
}

func endpointsExternalName(s *backendSite) {
	s.backend("a", true)
	s.serve(func(svc *corev1.Service) {
		svc.Spec.Type, svc.Spec.ExternalName = corev1.ServiceTypeExternalName, "example.com"
	})
	s.state("a selector means nothing")
	s.editService(`{"spec":{"type":"ClusterIP","externalName":null}}`)
	s.state("as a ClusterIP")
	s.editService(`{"spec":{"type":"ExternalName","externalName":"example.com"}}`)
	s.settle()
	s.backend("b", true)
	s.state("back again, and another pod")
}

func endpointsFinishedPods(s *backendSite) {
	s.serve(func(svc *corev1.Service) { svc.Spec.PublishNotReadyAddresses = true })
	for _, name := range []string{"succeeds", "fails", "pending"} {
		s.backend(name, false)
	}
	s.state("running")
	s.mergeIntoPod("succeeds", `{"status":{"phase":"Succeeded"}}`, "status")
	s.mergeIntoPod("fails", `{"status":{"phase":"Failed"}}`, "status")
	s.mergeIntoPod("pending", `{"status":{"phase":"Pending","podIP":"10.2.0.1","podIPs":[{"ip":"10.2.0.1"}]}}`, "status")
	s.state("two finished, one with a new address")
}

func endpointsSelector(s *backendSite) {
	s.backend("a", true)
	s.backend("b", true, func(pod *corev1.Pod) { pod.Labels["colour"] = "blue" })
	s.serve()
	s.state("both")
	s.editService(`{"spec":{"selector":{"colour":"blue"}}}`)
	s.state("narrowed")
	s.mergeIntoPod("a", `{"metadata":{"labels":{"colour":"blue"}}}`)
	s.mergeIntoPod("b", `{"metadata":{"labels":{"colour":"green"}}}`)
	s.state("the pods relabelled")
}

func endpointsPlaceholder(s *backendSite) {
	s.serve()
	s.state("no pods")
	first := s.allSlices()[0]
	same := func(label string) {
		s.state(label)
		slice := s.allSlices()[0]
		s.notef("  the same slice %t, generation %d", slice.UID == first.UID, slice.Generation)
	}
	s.editService(`{"metadata":{"labels":{"team":"a"}}}`)
	same("a label")
	s.backend("a", true)
	same("a pod")
	s.editService(`{"spec":{"ports":[{"port":80,"targetPort":9090}]}}`)
	same("another port")
	s.mergeIntoPod("a", `{"metadata":{"labels":null}}`)
	same("no pods again")
}

func endpointsHints(s *backendSite) {
	zoneless := s.addNode("b", "8")
	s.silence(zoneless)
	s.backend("a", true)
	s.backend("unready", false)
	s.backend("zoneless", true, func(pod *corev1.Pod) { pod.Spec.NodeName = zoneless })
	s.serve()
	for _, value := range []string{`"PreferClose"`, `"PreferSameNode"`, `"PreferSameZone"`, `null`} {
		s.editService(`{"spec":{"trafficDistribution":` + value + `}}`)
		s.state(value)
	}
}

func endpointsMetadata(s *backendSite) {
	s.backend("a", true)
	s.serve(func(svc *corev1.Service) {
		svc.Labels, svc.Annotations = map[string]string{"team": "a", "tier": "front"}, map[string]string{"note": "of the Service"}
	})
	s.state("labels are copied")
	s.editService(`{"metadata":{"labels":{"team":"b","tier":null}}}`)
	s.state("and followed")
	s.editService(`{"metadata":{"labels":{"kubernetes.io/service-name":"x","endpointslice.kubernetes.io/managed-by":"x","service.kubernetes.io/headless":"x","endpoints.kubernetes.io/managed-by":"x"}}}`)
	s.state("but not the reserved ones")
}

func endpointsTriggerTime(s *backendSite) {
	s.backend("a", true)
	s.settle()
	created := s.serve().CreationTimestamp.UTC().Format("2006-01-02T15:04:05Z")
	note := func(label string) {
		s.settle()
		times := fmt.Sprintf("%q %q", must(s.endpoints().Get(s.ctx, "web", getOpts)).Annotations[corev1.EndpointsLastChangeTriggerTime],
			s.allSlices()[0].Annotations[corev1.EndpointsLastChangeTriggerTime])
		s.notef("%s: %s", label, strings.NewReplacer(created, "the Service's creation", "-01-01T00:00:00Z", "").Replace(times))
	}
	note("created")
	s.mergeIntoPod("a", `{"status":{`+readiness(false, "2100-01-01T00:00:00Z")+`}}`, "status")
	note("a pod's readiness changed")
	s.editService(`{"metadata":{"labels":{"team":"a"}}}`)
	note("the Service changed")
	s.mergeIntoPod("a", `{"status":{`+readiness(true, "2101-01-01T00:00:00Z")+`}}`, "status")
	note("it changed again")
	check(s.pods().Delete(s.ctx, "a", withoutGrace))
	note("the pod went")
}

func endpointsDeletion(s *backendSite) {
	s.backend("a", true)
	s.serve(func(svc *corev1.Service) { svc.Finalizers = []string{"example.com/hold"} })
	s.settle()
	check(s.services().Delete(s.ctx, "web", deleteOpts))
	s.backend("b", true)
	s.state("held by a finalizer")
	s.editService(`{"metadata":{"finalizers":null}}`)
	s.await("no slices", func() bool { return len(s.allSlices()) == 0 })
	s.state("gone")
	s.serve()
	s.state("made again")
	check(s.services().Delete(s.ctx, "web", metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationOrphan)}))
	s.await("no Service", func() bool { return errOf(s.services().Get(s.ctx, "web", getOpts)) != nil })
	s.state("deleted, orphaning its slice")
	orphan := s.allSlices()[0].UID
	s.serve()
	s.state("and made again")
	s.notef("  the same slice %t", s.allSlices()[0].UID == orphan)
}

func endpointsEdits(s *backendSite) {
	s.backend("a", true)
	s.serve()
	s.settle()
	mended := func() bool { all := s.allSlices(); return len(all) == 1 && len(all[0].Endpoints) == 1 }
	editSlice := func(patch string) {
		must(s.endpointSlices().Patch(s.ctx, s.allSlices()[0].Name, types.MergePatchType, []byte(patch), patchOpts))
	}
	const metadata = `"metadata":{"labels":{"mine":"x"},"annotations":{"mine":"x"}}`
	s.editEndpoints(`{` + metadata + `,"subsets":null}`)
	editSlice(`{` + metadata + `,"endpoints":[]}`)
	s.await("the slice", mended)
	s.state("both emptied")
	s.editService(`{"metadata":{"annotations":{"any":"change"}}}`)
	s.state("the next sync")
	check(s.endpoints().Delete(s.ctx, "web", deleteOpts))
	check(s.endpointSlices().Delete(s.ctx, s.allSlices()[0].Name, deleteOpts))
	s.await("a new slice", mended)
	s.state("both deleted")
	for _, manager := range []string{"me", "endpointslice-controller.k8s.io"} {
		slice := &discoveryv1.EndpointSlice{ObjectMeta: named(manager), AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}}}
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: "web", discoveryv1.LabelManagedBy: manager}
		must(s.endpointSlices().Create(s.ctx, slice, createOpts))
	}
	s.await("the impostor to go", func() bool { return len(s.allSlices()) == 2 })
	s.state("two more slices, one under the controller's name")
}

func endpointsHundred(s *backendSite) {
	for i := range 205 {
		s.backend(fmt.Sprint("p", i), true)
	}
	s.settle()
	s.serve(func(svc *corev1.Service) { svc.Spec.PublishNotReadyAddresses = true })
	s.sizes("created", 205)
	s.backend("more", true)
	s.sizes("one more", 206)
	for _, slice := range s.allSlices() {
		if len(slice.Endpoints) == 100 {
			check(s.pods().Delete(s.ctx, slice.Endpoints[0].TargetRef.Name, withoutGrace))
			break
		}
	}
	s.sizes("one less in a full slice", 205)
	s.backend("last", true)
	s.sizes("the fullest takes the next", 206)
	for _, slice := range s.allSlices() {
		for i := 0; len(slice.Endpoints) < 100 && i < len(slice.Endpoints); i++ {
			check(s.pods().Delete(s.ctx, slice.Endpoints[i].TargetRef.Name, withoutGrace))
		}
	}
	s.sizes("an empty slice goes", 200)
	s.lines = dropAddressRanges(s.lines)
}

// dropAddressRanges is for scenarios in which chance decides which pods go.
func dropAddressRanges(lines []string) []string {
	for i, line := range lines {
		lines[i], _, _ = strings.Cut(line, " from 10.")
	}
	return lines
}

// endpointsTruncation publishes every pod, as the node may turn NotReady meanwhile.
func endpointsTruncation(s *backendSite) {
	for i := range 1001 {
		s.backend(fmt.Sprint("p", i), true, listening(corev1.ContainerPort{Name: "http", ContainerPort: 8080}), func(pod *corev1.Pod) {
			pod.Spec.AutomountServiceAccountToken = ptr.To(false)
		})
	}
	s.settle()
	s.serve(func(svc *corev1.Service) { svc.Spec.PublishNotReadyAddresses = true })
	s.sizes("one too many", 1001)
	check(s.pods().Delete(s.ctx, "p0", withoutGrace))
	s.sizes("just enough", 1000)
}

func kubernetesService(s *session) {
	services := s.client.CoreV1().Services(metav1.NamespaceDefault)
	svc := must(services.Get(s.ctx, "kubernetes", getOpts))
	s.notef("at the first address: %t", svc.Spec.ClusterIP == "10.96.0.1")
	svc.Spec.Ports[0].TargetPort = intstr.IntOrString{} // wherever the server listens
	show(s, "kubernetes", svc)
	check(services.Delete(s.ctx, "kubernetes", deleteOpts))
	s.await("its return", func() bool { return errOf(services.Get(s.ctx, "kubernetes", getOpts)) == nil })
	s.notef("made again: %t", must(services.Get(s.ctx, "kubernetes", getOpts)).UID != svc.UID)
}
