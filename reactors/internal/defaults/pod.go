package defaults

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// pod sets the defaults that a pod gets and a template does not.
func pod(spec *corev1.PodSpec) {
	podSpec(spec)
	pointTo(&spec.EnableServiceLinks, true)
	if *spec.TerminationGracePeriodSeconds < 0 {
		spec.TerminationGracePeriodSeconds = ptr.To[int64](1)
	}
	for c := range podstate.Containers(spec) {
		requestLimits(&c.Resources)
		for i := 0; spec.HostNetwork && i < len(c.Ports); i++ {
			set(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
		}
	}
	if spec.Resources != nil && len(spec.Resources.Limits)+len(spec.Resources.Requests) > 0 {
		podLevelResources(spec)
	}
}

// requestLimits requests the limit of each resource that has no request.
func requestLimits(r *corev1.ResourceRequirements) {
	for name := range r.Limits {
		inheritQuantity(&r.Requests, r.Limits, name)
	}
}

// inheritQuantity copies one quantity to a list that lacks it.
func inheritQuantity(to *corev1.ResourceList, from corev1.ResourceList, name corev1.ResourceName) {
	quantity, offered := from[name]
	if _, has := (*to)[name]; has || !offered {
		return
	}
	if *to == nil {
		*to = corev1.ResourceList{}
	}
	(*to)[name] = quantity.DeepCopy()
}

// podLevelResources limits a pod's huge pages to those of its containers. A pod with
// limits then asks for the CPU and memory that they do or, failing that, for its limits.
func podLevelResources(spec *corev1.PodSpec) {
	r, whole := spec.Resources, &corev1.Pod{Spec: *spec}
	limits := resourcehelper.AggregateContainerLimits(whole, resourcehelper.PodResourcesOptions{})
	for name := range limits {
		if _, requested := r.Requests[name]; !requested && strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			inheritQuantity(&r.Limits, limits, name)
		}
	}
	if len(r.Limits) == 0 {
		return
	}
	requests := resourcehelper.AggregateContainerRequests(whole, resourcehelper.PodResourcesOptions{})
	inheritQuantity(&r.Requests, requests, corev1.ResourceCPU)
	inheritQuantity(&r.Requests, requests, corev1.ResourceMemory)
	for name := range r.Limits {
		if resourcehelper.IsSupportedPodLevelResource(name) {
			inheritQuantity(&r.Requests, r.Limits, name)
		}
	}
}

// podSpec sets the defaults of a pod or template, and drops the fields of features that are off in 1.34.
func podSpec(spec *corev1.PodSpec) {
	set(&spec.DNSPolicy, corev1.DNSClusterFirst)
	set(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	set(&spec.SchedulerName, corev1.DefaultSchedulerName)
	set(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	spec.HostnameOverride = nil
	pointTo(&spec.SecurityContext, corev1.PodSecurityContext{})
	pointTo(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	roundPodQuantities(spec.Overhead)
	if spec.Resources != nil {
		roundPodQuantities(spec.Resources.Limits)
		roundPodQuantities(spec.Resources.Requests)
	}
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		if !podstate.Sidecar(c) { // only a sidecar has one
			dropDisabled(&c.RestartPolicy)
		}
		container(c)
	}
	for i := range spec.Containers {
		dropDisabled(&spec.Containers[i].RestartPolicy)
		container(&spec.Containers[i])
	}
	for i := range spec.EphemeralContainers {
		dropDisabled(&spec.EphemeralContainers[i].RestartPolicy)
		container((*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	dropImageVolumes(spec)
	for i := range spec.Volumes {
		volume(&spec.Volumes[i].VolumeSource)
	}
}
