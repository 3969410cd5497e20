package apiserver

import (
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
)

// inert says, for each kind that is stored but not acted on, what a real cluster
// would have done. Kinds that no control plane acts on are not listed.
var inert = map[string]string{
	"certificatesigningrequests":        "it is not signed",
	"cronjobs":                          "it starts no Jobs",
	"horizontalpodautoscalers":          "it scales nothing",
	"jobs":                              "it gets no pods",
	"limitranges":                       "it sets no defaults or limits",
	"mutatingwebhookconfigurations":     "its webhooks are not called",
	"persistentvolumeclaims":            "it is not bound",
	"persistentvolumes":                 "it is not bound or reclaimed",
	"replicationcontrollers":            "it gets no pods",
	"resourceclaims":                    "no devices are allocated",
	"resourcequotas":                    "it is not enforced",
	"runtimeclasses":                    "pods do not get its overhead or scheduling rules",
	"services":                          "it gets no address or endpoints",
	"statefulsets":                      "it gets no pods",
	"validatingadmissionpolicybindings": "its policy is not enforced",
	"validatingwebhookconfigurations":   "its webhooks are not called",
}

func (s *server) warnIfNotSimulated(c store.Change) {
	if c.New == nil {
		return
	}
	switch obj := c.New.(type) {
	case *corev1.Pod:
		return
	case *corev1.Namespace:
		if obj.DeletionTimestamp != nil {
			s.engine.WarnAbout(obj, "", "the deletion of a namespace is not simulated: it stays Terminating, with its content")
		}
	case *corev1.Secret:
		if len(obj.StringData) > 0 {
			s.engine.WarnAbout(obj, "stringData", "is not simulated: it is not merged into data")
		}
	}
	if c.Old != nil {
		return
	}
	resource := c.Entry.Resource()
	if effect, ok := inert[resource.Resource]; ok {
		s.engine.WarnAbout(c.New, "", fmt.Sprintf("%s is stored but not simulated: %s", resource.Kind, effect))
	}
	if !served(resource) {
		message := fmt.Sprintf("Kubernetes 1.34 does not serve %s %s by default: it is stored apart and nothing acts on it", resource.GroupVersion(), resource.Kind)
		if successor := resource.Successor(); successor != nil && served(successor) {
			message += "; use " + successor.GroupVersion().String()
		}
		s.engine.WarnAbout(c.New, "apiVersion", message)
	} else if resource.Group == "events.k8s.io" {
		s.engine.Warn(engine.Warning{Object: "Event", Field: "apiVersion", Message: "the two event APIs are stored apart: neither shows the other's events"})
	}
}

// notSimulated refuses a request that a real server would answer.
func notSimulated(what, remedy string) error {
	return statusError(http.StatusNotImplemented, metav1.StatusReasonUnknown, fmt.Sprintf("fakecluster does not simulate %s: %s", what, remedy))
}

func errApply() error {
	return notSimulated("server-side apply", "use Create, Update or another type of patch")
}

func unknownSubresource(req *engine.Request) error {
	switch name := req.Resource.Resource + "/" + req.Subresource; name {
	case "pods/log":
		return notSimulated(name, `the fake clientset ignores this error and answers "fake logs"`)
	case "pods/ephemeralcontainers", "pods/resize", "pods/exec", "pods/attach", "pods/portforward",
		"serviceaccounts/token", "namespaces/finalize", "certificatesigningrequests/approval":
		return notSimulated(name, "answer it with PrependReactor")
	}
	return NoSuchResource()
}
