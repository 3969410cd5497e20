package validation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *podCheck) probesAndHooks(at podPath, container *corev1.Container) {
	if hooks := container.Lifecycle; hooks != nil {
		c.hook(at.child("lifecycle").child("postStart"), hooks.PostStart)
		c.hook(at.child("lifecycle").child("preStop"), hooks.PreStop)
	}
	c.killingProbe(at.child("livenessProbe"), container.LivenessProbe)
	if probe, at := container.ReadinessProbe, at.child("readinessProbe"); probe != nil {
		c.probe(at, probe)
		if seconds := probe.TerminationGracePeriodSeconds; seconds != nil {
			c.invalidNumber(at.child("terminationGracePeriodSeconds"), *seconds, "must not be set for readinessProbes")
		}
	}
	c.killingProbe(at.child("startupProbe"), container.StartupProbe)
}

func (c *podCheck) forbidProbesAndHooks(at podPath, container *corev1.Container, why string) {
	c.forbidAll(at, why, podField{"lifecycle", container.Lifecycle != nil}, podField{"livenessProbe", container.LivenessProbe != nil},
		podField{"readinessProbe", container.ReadinessProbe != nil}, podField{"startupProbe", container.StartupProbe != nil})
}

// killingProbe checks an optional probe whose failure kills the container.
func (c *podCheck) killingProbe(at podPath, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	c.probe(at, probe)
	if probe.SuccessThreshold != 1 {
		c.invalidNumber(at.child("successThreshold"), int64(probe.SuccessThreshold), "must be 1")
	}
}

func (c *podCheck) probe(at podPath, probe *corev1.Probe) {
	c.handler(at, &probe.ProbeHandler, nil)
	nonnegative := func(name string, value int32) {
		c.add(apivalidation.ValidateNonnegativeField(int64(value), at.child(name).Path)...)
	}
	nonnegative("initialDelaySeconds", probe.InitialDelaySeconds)
	nonnegative("timeoutSeconds", probe.TimeoutSeconds)
	nonnegative("periodSeconds", probe.PeriodSeconds)
	nonnegative("successThreshold", probe.SuccessThreshold)
	nonnegative("failureThreshold", probe.FailureThreshold)
	if seconds := probe.TerminationGracePeriodSeconds; seconds != nil && *seconds <= 0 {
		c.invalidNumber(at.child("terminationGracePeriodSeconds"), *seconds, "must be greater than 0")
	}
}

func (c *podCheck) hook(at podPath, hook *corev1.LifecycleHandler) {
	if hook != nil {
		c.handler(at, &corev1.ProbeHandler{Exec: hook.Exec, HTTPGet: hook.HTTPGet, TCPSocket: hook.TCPSocket}, hook.Sleep)
	}
}

// handler checks the one action of a probe or hook.
func (c *podCheck) handler(handler podPath, h *corev1.ProbeHandler, sleep *corev1.SleepAction) {
	action, others := firstPodField(podField{"exec", h.Exec != nil}, podField{"httpGet", h.HTTPGet != nil},
		podField{"tcpSocket", h.TCPSocket != nil}, podField{"grpc", h.GRPC != nil}, podField{"sleep", sleep != nil})
	switch at := handler.child(action); action {
	case "exec":
		c.require(len(h.Exec.Command) > 0, at.child("command"))
	case "httpGet":
		c.port(at.child("port"), h.HTTPGet.Port)
		podEnum(c, at.child("scheme"), &h.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for _, header := range h.HTTPGet.HTTPHeaders {
			c.invalid(at.child("httpHeaders"), header.Name, utilvalidation.IsHTTPHeaderName(header.Name)...)
		}
	case "tcpSocket":
		c.port(at.child("port"), h.TCPSocket.Port)
	case "grpc":
		c.portNumber(at.child("port"), h.GRPC.Port)
	case "sleep":
		if grace := ptr.Deref(c.spec.TerminationGracePeriodSeconds, 0); sleep.Seconds < 0 || sleep.Seconds > grace {
			c.invalidNumber(at, sleep.Seconds, fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace))
		}
	default:
		c.add(field.Required(handler.Path, "must specify a handler type"))
	}
	c.forbidAll(handler, "may not specify more than 1 handler type", others...)
}

func (c *podCheck) port(at podPath, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		c.portNumber(at, port.IntVal)
	} else {
		c.portName(at, port.StrVal)
	}
}
