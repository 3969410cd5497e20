package defaults

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

const fileMode int32 = 0o644

// pod sets the defaults that a pod gets and a template does not.
func pod(spec *corev1.PodSpec) {
	podSpec(spec)
	pointTo(&spec.EnableServiceLinks, true)
	for c := range podstate.Containers(spec) {
		for name, limit := range c.Resources.Limits {
			if _, ok := c.Resources.Requests[name]; ok {
				continue
			}
			if c.Resources.Requests == nil {
				c.Resources.Requests = corev1.ResourceList{}
			}
			c.Resources.Requests[name] = limit.DeepCopy()
		}
		for i := 0; spec.HostNetwork && i < len(c.Ports); i++ {
			set(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
		}
	}
	if spec.Resources != nil && len(spec.Resources.Limits) > 0 {
		podRequests(spec)
	}
}

// podRequests has a pod with limits of its own ask for what its containers do or, failing that, for its limits.
func podRequests(spec *corev1.PodSpec) {
	requests := corev1.ResourceList{}
	maps.Copy(requests, spec.Resources.Limits)
	maps.Copy(requests, resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{}))
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !resourcehelper.IsSupportedPodLevelResource(name)
	})
	maps.Copy(requests, spec.Resources.Requests)
	spec.Resources.Requests = requests
}

func podSpec(spec *corev1.PodSpec) {
	set(&spec.DNSPolicy, corev1.DNSClusterFirst)
	set(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	set(&spec.SchedulerName, corev1.DefaultSchedulerName)
	set(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	pointTo(&spec.SecurityContext, corev1.PodSecurityContext{})
	pointTo(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	for c := range podstate.Containers(spec) {
		container(c)
	}
	for i := range spec.Volumes {
		volume(&spec.Volumes[i].VolumeSource)
	}
}

func container(c *corev1.Container) {
	set(&c.ImagePullPolicy, pullPolicy(c.Image))
	set(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	set(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		set(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, env := range c.Env {
		if env.ValueFrom != nil {
			fieldRef(env.ValueFrom.FieldRef)
		}
	}
	for _, p := range [...]*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if p != nil {
			probe(p)
		}
	}
}

// pullPolicy is Always for an image whose tag is, or is taken to be, "latest".
func pullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || (tag == "" && !hasDigest && image != "") {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func probe(p *corev1.Probe) {
	set(&p.TimeoutSeconds, 1)
	set(&p.PeriodSeconds, 10)
	set(&p.SuccessThreshold, 1)
	set(&p.FailureThreshold, 3)
	if p.HTTPGet != nil {
		set(&p.HTTPGet.Path, "/")
		set(&p.HTTPGet.Scheme, corev1.URISchemeHTTP)
	}
	if p.GRPC != nil {
		pointTo(&p.GRPC.Service, "")
	}
}

func fieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		set(&ref.APIVersion, "v1")
	}
}

func volume(v *corev1.VolumeSource) {
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.HostPath != nil:
		pointTo(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Secret != nil:
		pointTo(&v.Secret.DefaultMode, fileMode)
	case v.ConfigMap != nil:
		pointTo(&v.ConfigMap.DefaultMode, fileMode)
	case v.Projected != nil:
		pointTo(&v.Projected.DefaultMode, fileMode)
	case v.DownwardAPI != nil:
		pointTo(&v.DownwardAPI.DefaultMode, fileMode)
		for _, item := range v.DownwardAPI.Items {
			fieldRef(item.FieldRef)
		}
	}
}
