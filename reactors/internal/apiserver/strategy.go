package apiserver

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/api/validation/path"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
)

// A strategy is the set of ways in which a kind departs from an ordinary one.
type strategy uint16

const (
	startsAtGenerationOne strategy = 1 << iota
	countsChanges                  // a change of content raises the generation
	countsLabels                   // so does a change of labels
	countsAnnotations              // so does a change of annotations
	needsVersion                   // an update must give a resourceVersion
	createsOnUpdate
	namedByDNSLabel
	namedByDNS1035Label
	namedFreely       // by any path segment
	returnsDeleted    // a deletion is answered with the object, and not with a Status
	takesAnyFinalizer // even one that has no domain
	lacksStatus       // although later versions of client-go give it one

	ordinary  strategy = 0
	generated          = startsAtGenerationOne | countsChanges
)

// strategies has every resource that Kubernetes 1.34 serves by default and
// client-go has a type for. The conformance scenarios api-every-kind and
// http-deletions hold the real server's answers.
var strategies = map[string]strategy{
	"certificatesigningrequests":        namedFreely,
	"clusterrolebindings":               createsOnUpdate | namedFreely,
	"clusterroles":                      createsOnUpdate | namedFreely,
	"configmaps":                        ordinary,
	"controllerrevisions":               ordinary,
	"cronjobs":                          generated,
	"csidrivers":                        countsChanges | needsVersion | returnsDeleted,
	"csinodes":                          needsVersion | lacksStatus | returnsDeleted,
	"csistoragecapacities":              needsVersion,
	"customresourcedefinitions":         generated | needsVersion | namedFreely | takesAnyFinalizer,
	"daemonsets":                        generated,
	"deployments":                       generated | countsAnnotations,
	"deviceclasses":                     generated | returnsDeleted,
	"endpoints":                         createsOnUpdate,
	"endpointslices":                    generated | countsLabels,
	"events":                            createsOnUpdate | namedFreely,
	"flowschemas":                       generated,
	"horizontalpodautoscalers":          ordinary,
	"ingressclasses":                    generated,
	"ingresses":                         generated,
	"ipaddresses":                       namedFreely,
	"jobs":                              generated,
	"leases":                            createsOnUpdate | needsVersion | takesAnyFinalizer,
	"limitranges":                       createsOnUpdate,
	"localsubjectaccessreviews":         ordinary,
	"mutatingwebhookconfigurations":     generated | needsVersion | takesAnyFinalizer,
	"namespaces":                        namedByDNSLabel,
	"networkpolicies":                   generated,
	"nodes":                             ordinary,
	"persistentvolumeclaims":            ordinary,
	"persistentvolumes":                 ordinary,
	"poddisruptionbudgets":              generated | needsVersion | namedFreely | takesAnyFinalizer,
	"pods":                              generated | returnsDeleted,
	"podtemplates":                      generated | returnsDeleted,
	"priorityclasses":                   startsAtGenerationOne,
	"prioritylevelconfigurations":       generated,
	"replicasets":                       generated,
	"replicationcontrollers":            generated,
	"resourceclaims":                    returnsDeleted,
	"resourceclaimtemplates":            returnsDeleted,
	"resourcequotas":                    returnsDeleted,
	"resourceslices":                    generated | returnsDeleted,
	"rolebindings":                      createsOnUpdate | namedFreely,
	"roles":                             createsOnUpdate | namedFreely,
	"runtimeclasses":                    createsOnUpdate | needsVersion | takesAnyFinalizer,
	"secrets":                           ordinary,
	"selfsubjectaccessreviews":          ordinary,
	"selfsubjectreviews":                ordinary,
	"selfsubjectrulesreviews":           ordinary,
	"serviceaccounts":                   returnsDeleted,
	"servicecidrs":                      ordinary,
	"services":                          createsOnUpdate | namedByDNS1035Label | returnsDeleted,
	"statefulsets":                      generated | namedByDNSLabel,
	"storageclasses":                    returnsDeleted,
	"subjectaccessreviews":              ordinary,
	"tokenreviews":                      ordinary,
	"validatingadmissionpolicies":       generated | needsVersion | takesAnyFinalizer,
	"validatingadmissionpolicybindings": generated | needsVersion | takesAnyFinalizer,
	"validatingwebhookconfigurations":   generated | needsVersion | takesAnyFinalizer,
	"volumeattachments":                 needsVersion | returnsDeleted,
	"volumeattributesclasses":           returnsDeleted,
}

func strategyOf(r *kinds.Resource) strategy {
	if r.Definition != nil {
		return generated | needsVersion | takesAnyFinalizer
	}
	if s, ok := strategies[r.Resource]; ok {
		return s
	}
	return generated | namedFreely
}

// Served reports whether the reference cluster would serve the resource.
func Served(r *kinds.Resource) bool {
	_, ok := strategies[r.Resource]
	return ok && r.Stable() || r.Definition != nil
}

func hasStatus(r *kinds.Resource) bool { return r.HasStatus && !strategyOf(r).has(lacksStatus) }

func (s strategy) has(trait strategy) bool { return s&trait != 0 }

func (s strategy) nameRule() apivalidation.ValidateNameFunc {
	switch {
	case s.has(namedByDNSLabel):
		return apivalidation.NameIsDNSLabel
	case s.has(namedByDNS1035Label):
		return apivalidation.NameIsDNS1035Label
	case s.has(namedFreely):
		return path.ValidatePathSegmentName
	}
	return apivalidation.NameIsDNSSubdomain
}

// plainName is true only of names that nameRule accepts.
func (s strategy) plainName(name string) bool {
	if s.has(namedByDNSLabel | namedByDNS1035Label) {
		return plain.Name(name) && name[0] >= 'a'
	}
	return plain.Domain(name)
}
