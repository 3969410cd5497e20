package validation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

func podStatusUpdate(pod, old *corev1.Pod) field.ErrorList {
	c, status, at := podCheck{spec: &pod.Spec}, &pod.Status, podPath{field.NewPath("status")}
	c.annotationChanges(pod.Annotations, old.Annotations)
	c.annotations(podAnnotationsPath, pod.Annotations)
	for i, condition := range status.Conditions {
		c.qualifiedName(at.child("conditions").index(i).child("Type"), string(condition.Type))
		c.observedGeneration(at.child("conditions").index(i), condition.ObservedGeneration)
	}
	if name := status.NominatedNodeName; name != "" && name != old.Status.NominatedNodeName {
		c.subdomain(at.child("nominatedNodeName"), name)
	}
	c.observedGeneration(at, status.ObservedGeneration)
	if old.Status.QOSClass != "" { // a fixture may have none
		c.add(apivalidation.ValidateImmutableField(status.QOSClass, old.Status.QOSClass, at.Child("qosClass"))...)
	}
	policy := pod.Spec.RestartPolicy
	c.restarts(at.child("containerStatuses"), status.ContainerStatuses, old.Status.ContainerStatuses, policy)
	c.restarts(at.child("initContainerStatuses"), status.InitContainerStatuses, old.Status.InitContainerStatuses, policy)
	c.restarts(at.child("ephemeralContainerStatuses"), status.EphemeralContainerStatuses, old.Status.EphemeralContainerStatuses, corev1.RestartPolicyNever)
	for i, claim := range status.ResourceClaimStatuses {
		at := at.child("resourceClaimStatuses").index(i).child("name")
		if !hasPodClaim(pod.Spec.ResourceClaims, claim.Name) {
			c.invalid(at, claim.Name, "must match the name of an entry in `spec.resourceClaims`")
		}
		if claim.ResourceClaimName != nil {
			c.subdomain(at, *claim.ResourceClaimName)
		}
	}
	podAddresses(&c, at.child("podIPs"), status.PodIPs)
	if len(status.HostIPs) > 0 && status.HostIPs[0].IP != status.HostIP {
		c.invalid(at.child("hostIPs").index(0).child("ip"), status.HostIPs[0].IP, "must be equal to `hostIP`")
	}
	podAddresses(&c, at.child("hostIPs"), status.HostIPs)
	return c.errs
}

func (c *podCheck) observedGeneration(owner podPath, generation int64) {
	if generation < 0 {
		c.invalidNumber(owner.child("observedGeneration"), generation, "must be a non-negative integer")
	}
}

// restarts checks that a terminated container runs again only if the policy would restart it, or it is a sidecar.
func (c *podCheck) restarts(list podPath, statuses, old []corev1.ContainerStatus, policy corev1.RestartPolicy) {
	for i, before := range old {
		ended := before.State.Terminated
		if ended == nil || policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && ended.ExitCode != 0 ||
			slices.ContainsFunc(c.spec.InitContainers, func(s corev1.Container) bool { return s.Name == before.Name && podstate.Sidecar(&s) }) {
			continue
		}
		c.forbid(slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == before.Name && s.State.Terminated == nil }),
			list.index(i).child("state"), "may not be transitioned to non-terminated state")
	}
}

// podAddresses checks a list of at most one address of each family.
func podAddresses[T corev1.PodIP | corev1.HostIP](c *podCheck, list podPath, addresses []T) {
	var ips []string
	for i, address := range addresses {
		ips = append(ips, corev1.PodIP(address).IP)
		c.ip(list.index(i), ips[i])
	}
	if len(ips) < 2 {
		return
	}
	dual, err := netutils.IsDualStackIPStrings(ips)
	if err != nil {
		c.add(field.InternalError(list.Path, fmt.Errorf("failed to check for dual stack with error:%w", err)))
	}
	if !dual || len(ips) > 2 {
		c.add(field.Invalid(list.Path, internalJSON(addresses), "may specify no more than one IP for each IP family"))
	}
}

// podStatusWarnings returns the warnings for an update that changes a pod's addresses.
func podStatusWarnings(status, old *corev1.PodStatus) (warnings []string) {
	if slices.Equal(status.PodIPs, old.PodIPs) && slices.Equal(status.HostIPs, old.HostIPs) {
		return nil
	}
	for i, address := range status.PodIPs {
		warnings = append(warnings, legacyIPWarnings(field.NewPath("status", "podIPs").Index(i).Child("ip"), address.IP)...)
	}
	for i, address := range status.HostIPs {
		warnings = append(warnings, legacyIPWarnings(field.NewPath("status", "hostIPs").Index(i).Child("ip"), address.IP)...)
	}
	return warnings
}
