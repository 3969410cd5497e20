package apiserver

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// A fieldSet reads, for one kind, the fields that selectors may name besides
// the name and namespace.
type fieldSet[T kinds.Object] map[string]func(T) string

type fieldReader interface {
	read(obj kinds.Object, name string) (value string, ok bool)
}

func (s fieldSet[T]) read(obj kinds.Object, name string) (string, bool) {
	if read, ok := s[name]; ok {
		return read(obj.(T)), true
	}
	return "", false
}

func selectableFields(obj kinds.Object) fieldReader {
	switch obj.(type) {
	case *kinds.Custom:
		return customFields{}
	case *corev1.Pod:
		return podFields
	case *corev1.Event:
		return eventFields
	case *eventsv1.Event:
		return newEventFields
	case *corev1.Node:
		return fieldSet[*corev1.Node]{"spec.unschedulable": func(n *corev1.Node) string { return strconv.FormatBool(n.Spec.Unschedulable) }}
	case *corev1.Namespace:
		return fieldSet[*corev1.Namespace]{"status.phase": func(n *corev1.Namespace) string { return string(n.Status.Phase) }}
	case *corev1.Secret:
		return fieldSet[*corev1.Secret]{"type": func(s *corev1.Secret) string { return string(cmp.Or(s.Type, corev1.SecretTypeOpaque)) }}
	case *corev1.Service:
		return fieldSet[*corev1.Service]{
			"spec.clusterIP": func(s *corev1.Service) string { return s.Spec.ClusterIP },
			"spec.type":      func(s *corev1.Service) string { return string(cmp.Or(s.Spec.Type, corev1.ServiceTypeClusterIP)) },
		}
	case *corev1.ReplicationController:
		return fieldSet[*corev1.ReplicationController]{"status.replicas": func(r *corev1.ReplicationController) string { return fmt.Sprint(r.Status.Replicas) }}
	case *batchv1.Job:
		return fieldSet[*batchv1.Job]{"status.successful": func(j *batchv1.Job) string { return fmt.Sprint(j.Status.Succeeded) }}
	case *certificatesv1.CertificateSigningRequest:
		return fieldSet[*certificatesv1.CertificateSigningRequest]{"spec.signerName": func(r *certificatesv1.CertificateSigningRequest) string { return r.Spec.SignerName }}
	case *resourcev1.ResourceSlice:
		return fieldSet[*resourcev1.ResourceSlice]{
			"spec.nodeName": func(s *resourcev1.ResourceSlice) string { return ptr.Deref(s.Spec.NodeName, "") },
			"spec.driver":   func(s *resourcev1.ResourceSlice) string { return s.Spec.Driver },
		}
	}
	return nil
}

var podFields = fieldSet[*corev1.Pod]{
	"spec.nodeName":            func(p *corev1.Pod) string { return p.Spec.NodeName },
	"spec.host":                func(p *corev1.Pod) string { return p.Spec.NodeName },
	"spec.restartPolicy":       func(p *corev1.Pod) string { return string(p.Spec.RestartPolicy) },
	"spec.schedulerName":       func(p *corev1.Pod) string { return p.Spec.SchedulerName },
	"spec.serviceAccountName":  func(p *corev1.Pod) string { return p.Spec.ServiceAccountName },
	"spec.hostNetwork":         func(p *corev1.Pod) string { return strconv.FormatBool(p.Spec.HostNetwork) },
	"status.phase":             func(p *corev1.Pod) string { return string(p.Status.Phase) },
	"status.podIP":             func(p *corev1.Pod) string { return p.Status.PodIP },
	"status.nominatedNodeName": func(p *corev1.Pod) string { return p.Status.NominatedNodeName },
}

var eventFields = fieldSet[*corev1.Event]{
	"involvedObject.apiVersion":      func(e *corev1.Event) string { return e.InvolvedObject.APIVersion },
	"involvedObject.kind":            func(e *corev1.Event) string { return e.InvolvedObject.Kind },
	"involvedObject.namespace":       func(e *corev1.Event) string { return e.InvolvedObject.Namespace },
	"involvedObject.name":            func(e *corev1.Event) string { return e.InvolvedObject.Name },
	"involvedObject.uid":             func(e *corev1.Event) string { return string(e.InvolvedObject.UID) },
	"involvedObject.resourceVersion": func(e *corev1.Event) string { return e.InvolvedObject.ResourceVersion },
	"involvedObject.fieldPath":       func(e *corev1.Event) string { return e.InvolvedObject.FieldPath },
	"reason":                         func(e *corev1.Event) string { return e.Reason },
	"reportingComponent":             func(e *corev1.Event) string { return e.ReportingController },
	"source":                         func(e *corev1.Event) string { return cmp.Or(e.Source.Component, e.ReportingController) },
	"type":                           func(e *corev1.Event) string { return e.Type },
}

var newEventFields = fieldSet[*eventsv1.Event]{
	"regarding.apiVersion":      func(e *eventsv1.Event) string { return e.Regarding.APIVersion },
	"regarding.kind":            func(e *eventsv1.Event) string { return e.Regarding.Kind },
	"regarding.namespace":       func(e *eventsv1.Event) string { return e.Regarding.Namespace },
	"regarding.name":            func(e *eventsv1.Event) string { return e.Regarding.Name },
	"regarding.uid":             func(e *eventsv1.Event) string { return string(e.Regarding.UID) },
	"regarding.resourceVersion": func(e *eventsv1.Event) string { return e.Regarding.ResourceVersion },
	"regarding.fieldPath":       func(e *eventsv1.Event) string { return e.Regarding.FieldPath },
	"reason":                    func(e *eventsv1.Event) string { return e.Reason },
	"reportingController":       func(e *eventsv1.Event) string { return e.ReportingController },
	"type":                      func(e *eventsv1.Event) string { return e.Type },
}

// customFields reads the selectableFields of a CRD.
type customFields struct{}

func (customFields) read(obj kinds.Object, name string) (string, bool) {
	for _, selectable := range kinds.ForObject(obj).Definition.Version.SelectableFields {
		if selectable.JSONPath != "."+name {
			continue
		}
		if value, _, _ := unstructured.NestedFieldNoCopy(obj.(*kinds.Custom).Fields, strings.Split(name, ".")...); value != nil {
			return fmt.Sprint(value), true
		}
		return "", true
	}
	return "", false
}

// objectFields implements fields.Fields.
type objectFields struct{ obj kinds.Object }

func (f objectFields) lookUp(name string) (string, bool) {
	switch name {
	case "metadata.name":
		return f.obj.GetName(), true
	case "metadata.namespace":
		return f.obj.GetNamespace(), true
	}
	if own := selectableFields(f.obj); own != nil {
		return own.read(f.obj, name)
	}
	return "", false
}

func (f objectFields) Has(name string) bool {
	_, ok := f.lookUp(name)
	return ok
}

func (f objectFields) Get(name string) string {
	value, _ := f.lookUp(name)
	return value
}

// checkFields refuses a selector that names a field which the kind does not offer.
func checkFields(resource *kinds.Resource, selector fields.Selector) error {
	for _, r := range selector.Requirements() {
		if isPods(resource) && podFields[r.Field] != nil {
			continue // an empty pod is large, and this is what is polled
		}
		empty := resource.New()
		known, hasOwn := objectFields{empty}.Has(r.Field), selectableFields(empty) != nil
		switch {
		case hasOwn && (!known || r.Field == "metadata.namespace" && !resource.Namespaced):
			return apierrors.NewBadRequest("field label not supported: " + r.Field)
		case !known:
			return apierrors.NewBadRequest(fmt.Sprintf(`%q is not a known field selector: only "metadata.name", "metadata.namespace"`, r.Field))
		}
	}
	return nil
}
