package conformance

import (
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

var serviceScenarios = []scenario{
	{"service-allocations", serviceAllocations},
	{"service-exhaustion", serviceExhaustion},
	{"admission-names", admissionNames},
	{"admission-default-classes", severalDefaultClasses},
}

func (s *session) services() typedcorev1.ServiceInterface { return s.client.CoreV1().Services(s.ns) }

// newService returns a Service with ports from 1 to n.
func newService(name string, serviceType corev1.ServiceType, n int32) *corev1.Service {
	svc := &corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{Type: serviceType}}
	for i := range n {
		svc.Spec.Ports = append(svc.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", i+1), Port: i + 1})
	}
	return svc
}

// serviceAllocations compares the values that transcripts hide.
func serviceAllocations(s *session) {
	manifest := newService("a", corev1.ServiceTypeLoadBalancer, 3)
	manifest.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal
	manifest.Spec.Ports[2].Port, manifest.Spec.Ports[2].Protocol = 2, corev1.ProtocolUDP
	dry := must(s.services().Create(s.ctx, manifest, metav1.CreateOptions{DryRun: dryRun})).Spec
	s.notef("a dry run gets %v, %d, %d, %d and %d", netip.MustParseAddr(dry.ClusterIP).As4(), dry.Ports[0].NodePort, dry.Ports[1].NodePort, dry.Ports[2].NodePort, dry.HealthCheckNodePort)

	first := must(s.services().Create(s.ctx, manifest, createOpts)).Spec
	s.notef("above the static bands: %t, %t", netip.MustParseAddr(first.ClusterIP).Compare(netip.MustParseAddr("10.96.1.0")) > 0, first.Ports[0].NodePort > 30085)
	s.notef("two ports share a node port: %t", first.Ports[0].NodePort == first.Ports[1].NodePort)
	s.notef("two protocols share a node port: %t", first.Ports[1].NodePort == first.Ports[2].NodePort)

	replace := func(label string) {
		svc, err := s.services().Update(s.ctx, manifest, updateOpts)
		if s.answer(label, err); err == nil {
			s.notef("  same address %t, health check %t", svc.Spec.ClusterIP == first.ClusterIP, svc.Spec.HealthCheckNodePort == first.HealthCheckNodePort)
			for i, port := range svc.Spec.Ports {
				s.notef("  %s has the node port first given to place %d: %t", port.Name, i, port.NodePort == first.Ports[i].NodePort)
			}
		}
	}
	replace("replace with the manifest")
	manifest.Spec.Ports[0].Port = 8
	replace("renumber a port")
	manifest.Spec.Ports = manifest.Spec.Ports[:2]
	manifest.Spec.Ports[1].Name = "renamed"
	replace("rename a port")
	manifest.Spec.Ports[1].NodePort = first.Ports[0].NodePort
	replace("give one port the node port of another")

	shared := newService("b", corev1.ServiceTypeNodePort, 2)
	shared.Spec.Ports[1] = corev1.ServicePort{Name: "udp", Port: 1, Protocol: corev1.ProtocolUDP, NodePort: 30040}
	s.notef("a port follows its later twin to %d", must(s.services().Create(s.ctx, shared, createOpts)).Spec.Ports[0].NodePort)
	check(s.services().Delete(s.ctx, "b", deleteOpts))
	check(s.services().Delete(s.ctx, "a", deleteOpts))
}

// serviceExhaustion takes every node port of the cluster for a moment.
func serviceExhaustion(s *session) {
	const nodePorts = 2768
	s.await("earlier node ports to be released", func() bool {
		return errOf(s.services().Create(s.ctx, newService("all", corev1.ServiceTypeNodePort, nodePorts), createOpts)) == nil
	})
	s.answer("one more", errOf(s.services().Create(s.ctx, newService("a", corev1.ServiceTypeNodePort, 1), createOpts)))
	local := newService("a", corev1.ServiceTypeLoadBalancer, 1)
	local.Spec.ExternalTrafficPolicy, local.Spec.AllocateLoadBalancerNodePorts = corev1.ServiceExternalTrafficPolicyLocal, new(bool)
	s.answer("one for health checks", errOf(s.services().Create(s.ctx, local, createOpts)))
	s.answer("a cluster IP", errOf(s.services().Create(s.ctx, newService("a", corev1.ServiceTypeClusterIP, 1), createOpts)))
	s.answer("one by an update", errOf(s.services().Update(s.ctx, newService("a", corev1.ServiceTypeNodePort, 1), updateOpts)))
	check(s.services().Delete(s.ctx, "all", deleteOpts))
	s.answer("after a deletion", errOf(s.services().Update(s.ctx, newService("a", corev1.ServiceTypeNodePort, 1), updateOpts)))
}

// admissionNames shows how refusals name an object whose name is generated.
func admissionNames(s *session) {
	limits := &corev1.LimitRange{ObjectMeta: named("a"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypePod, Max: resources("cpu", "1")}}}}
	must(s.client.CoreV1().LimitRanges(s.ns).Create(s.ctx, limits, createOpts))
	s.settle()
	pod := newPod("", "a", s.absentNode())
	pod.GenerateName = "a-"
	s.answer("refused after naming", errOf(s.pods().Create(s.ctx, pod, createOpts)))
	pod.Spec.ServiceAccountName = "absent"
	s.answer("refused before naming", errOf(s.pods().Create(s.ctx, pod, createOpts)))
	s.answer("no namespace", errOf(s.client.CoreV1().Pods(s.ns+"-absent").Create(s.ctx, pod, createOpts)))

	held := must(s.configMaps().Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/a"}}}, createOpts))
	check(s.client.CoreV1().Namespaces().Delete(s.ctx, s.ns, deleteOpts))
	s.settle()
	s.answer("terminating namespace", errOf(s.pods().Create(s.ctx, pod, createOpts)))
	s.answer("no name at all", errOf(s.configMaps().Create(s.ctx, &corev1.ConfigMap{}, createOpts)))
	s.answer("a patch there", errOf(s.configMaps().Patch(s.ctx, held.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts)))
}

// severalDefaultClasses changes the default of the whole cluster while it runs.
func severalDefaultClasses(s *session) {
	classes := s.client.StorageV1().StorageClasses()
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named("a"), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: resources("storage", "1Gi")},
	}}
	add := func(suffix, annotation, value string) {
		class := &storagev1.StorageClass{ObjectMeta: named(s.ns + suffix), Provisioner: "example.com/a"}
		class.Annotations = map[string]string{annotation: value}
		must(classes.Create(s.ctx, class, createOpts))
		s.t.Cleanup(func() { _ = classes.Delete(s.ctx, class.Name, deleteOpts) })
		time.Sleep(1100 * time.Millisecond) // ages are in whole seconds
		created := must(s.client.CoreV1().PersistentVolumeClaims(s.ns).Create(s.ctx, claim, metav1.CreateOptions{DryRun: dryRun}))
		s.notef("after %s with %s=%s: %s", class.Name, annotation, value, *created.Spec.StorageClassName)
	}
	add("-b", "storageclass.kubernetes.io/is-default-class", "true")
	add("-c", "storageclass.beta.kubernetes.io/is-default-class", "true")
	add("-d", "storageclass.kubernetes.io/is-default-class", "True")
	add("-a", "storageclass.kubernetes.io/is-default-class", "true")
}
