package defaults

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func container(c *corev1.Container) {
	if c.ImagePullPolicy == "" {
		c.ImagePullPolicy = pullPolicy(c.Image)
	}
	set(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	set(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	if c.RestartPolicyRules != nil {
		c.RestartPolicyRules = nil
	}
	roundPodQuantities(c.Resources.Limits)
	roundPodQuantities(c.Resources.Requests)
	for i := range c.Ports {
		set(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for i := range c.Env {
		if from := c.Env[i].ValueFrom; from != nil {
			fieldRef(from.FieldRef)
			dropDisabled(&from.FileKeyRef)
		}
	}
	for _, p := range [...]*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if p != nil {
			probe(p)
		}
	}
	if hooks := c.Lifecycle; hooks != nil && hooks.StopSignal != nil && hooks.PostStart == nil && hooks.PreStop == nil {
		c.Lifecycle = nil // dropping the signal leaves nothing
	}
	if c.Lifecycle != nil {
		dropDisabled(&c.Lifecycle.StopSignal)
		for _, hook := range [...]*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				httpGet(hook.HTTPGet)
			}
		}
	}
}

// dropDisabled clears the field of a feature that is off. It writes only if it must, as the field may be shared.
func dropDisabled[T any](field **T) {
	if *field != nil {
		*field = nil
	}
}

// roundPodQuantities rounds up to thousandths.
func roundPodQuantities(list corev1.ResourceList) {
	for name, quantity := range list {
		if exact := quantity.RoundUp(resource.Milli); !exact {
			list[name] = quantity
		}
	}
}

const (
	imageHost      = `(?:[a-zA-Z0-9]+(?:(?:\.|-+)[a-zA-Z0-9]+)*|\[[a-fA-F0-9:]+\])(?::[0-9]+)?`
	imageComponent = `[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*`
	imageDigest    = `@(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})`
)

var latestImage = regexp.MustCompile(`^(?:` + imageHost + `/)?` + imageComponent + `(?:/` + imageComponent + `)*(?::latest(?:` + imageDigest + `)?)?$`)

// pullPolicy is Always for a well-formed image whose tag is, or is taken to be, "latest".
func pullPolicy(image string) corev1.PullPolicy {
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	if (tag == "" || strings.HasPrefix(tag, "latest")) && latestImage.MatchString(image) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func probe(p *corev1.Probe) {
	set(&p.TimeoutSeconds, 1)
	set(&p.PeriodSeconds, 10)
	set(&p.SuccessThreshold, 1)
	set(&p.FailureThreshold, 3)
	httpGet(p.HTTPGet)
	if p.GRPC != nil {
		pointTo(&p.GRPC.Service, "")
	}
}

func httpGet(action *corev1.HTTPGetAction) {
	if action != nil {
		set(&action.Path, "/")
		set(&action.Scheme, corev1.URISchemeHTTP)
	}
}

func fieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		set(&ref.APIVersion, "v1")
	}
}
