package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

// inert says, for each kind that is stored but not acted on, what a real cluster's
// controllers would have done. Kinds that no control plane acts on are not listed.
var inert = map[string]string{
	"certificatesigningrequests": "it is not signed",
	"resourceclaims":             "no devices are allocated",
}

// uncalled is the same for the kinds that the API server itself would act on.
var uncalled = map[string]string{
	"mutatingwebhookconfigurations":     "its webhooks are not called; write them as hooks for Cluster.Admit",
	"runtimeclasses":                    "pods do not get its overhead or scheduling rules",
	"validatingadmissionpolicybindings": "its policy is not enforced",
	"validatingwebhookconfigurations":   "its webhooks are not called; write them as hooks for Cluster.Admit",
}

// warningPrefix starts the warnings that are the simulator's own, and that a real server would not send.
const warningPrefix = "fakecluster: "

func (s *Server) warnIfNotSimulated(c store.Change) {
	switch obj := c.New.(type) {
	case nil, *kinds.Custom:
		return
	case *corev1.Pod:
		if len(obj.Spec.EphemeralContainers) > 0 {
			s.engine.WarnAbout(obj, "spec.ephemeralContainers", "they are stored, and the kubelet does not run them")
		}
		return
	case *kinds.CRD:
		s.warnOfDefinition(obj)
	}
	if c.Old != nil {
		return
	}
	resource := c.Entry.Resource()
	effect := uncalled[resource.Resource]
	if effect == "" && !s.apiOnly {
		effect = inert[resource.Resource]
	}
	if effect != "" {
		s.engine.WarnAbout(c.New, "", fmt.Sprintf("%s is stored but not simulated: %s", resource.Kind, effect))
	}
	if !Served(resource) {
		message := fmt.Sprintf("Kubernetes 1.34 does not serve %s %s by default: it is stored apart and nothing acts on it", resource.GroupVersion(), resource.Kind)
		if successor := resource.Successor(); successor != nil && Served(successor) {
			message += "; use " + successor.GroupVersion().String()
		}
		s.engine.WarnAbout(c.New, "apiVersion", message)
	}
}

func (s *Server) warnOfDefinition(crd *kinds.CRD) {
	if s.engine.Kinds.Compiler == nil {
		s.engine.WarnAbout(crd, "spec.versions[*].schema", "it is not applied, so objects are not pruned, defaulted or validated: use sim.WithCRDValidation")
	}
	if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter {
		s.engine.WarnAbout(crd, "spec.conversion", "its webhook is not called: converting an object changes only its apiVersion")
	}
}
