package apiserver

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/plain"
	"github.com/fakecluster/fakecluster/reactors/internal/validation"
)

var metadataPath = field.NewPath("metadata")

func metadataErrors(resource *kinds.Resource, obj kinds.Object) field.ErrorList {
	if plainMetadata(resource, obj) {
		return finalizerErrors(obj)
	}
	errs := apivalidation.ValidateObjectMetaAccessor(obj, resource.Namespaced, strategyOf(resource).nameRule(), metadataPath)
	return append(reword(errs), finalizerErrors(obj)...)
}

// plainMetadata is true of the usual metadata, in which the library would find nothing wrong, and take long to.
func plainMetadata(resource *kinds.Resource, obj metav1.Object) bool {
	strategy, prefix, namespace := strategyOf(resource), obj.GetGenerateName(), obj.GetNamespace()
	return strategy.plainName(obj.GetName()) && (prefix == "" || strategy.plainName(strings.TrimSuffix(prefix, "-"))) &&
		(resource.Namespaced && plain.Name(namespace) || !resource.Namespaced && namespace == "") &&
		obj.GetGeneration() >= 0 && len(obj.GetManagedFields()) == 0 && plainMaps(obj) &&
		!slices.ContainsFunc(obj.GetFinalizers(), func(name string) bool { return !strings.Contains(name, "/") || !plain.Key(name) }) &&
		len(apivalidation.ValidateOwnerReferences(obj.GetOwnerReferences(), metadataPath)) == 0
}

func plainMaps(obj metav1.Object) bool {
	for key := range obj.GetAnnotations() {
		if !plain.Key(key) {
			return false
		}
	}
	return plain.Labels(obj.GetLabels()) && apivalidation.ValidateAnnotationsSize(obj.GetAnnotations()) == nil
}

// unlabeled hides an object's labels and annotations.
type unlabeled struct{ metav1.Object }

func (unlabeled) GetLabels() map[string]string      { return nil }
func (unlabeled) GetAnnotations() map[string]string { return nil }

func metadataUpdateErrors(obj, old kinds.Object) field.ErrorList {
	var errs field.ErrorList
	if prefix := obj.GetGenerateName(); prefix != old.GetGenerateName() && prefix != "" {
		for _, problem := range slices.Concat(namedFreely.nameRule()(prefix, true), strategyOf(kinds.ForObject(obj)).nameRule()(prefix, true)) {
			errs = append(errs, field.Invalid(metadataPath.Child("generateName"), prefix, problem))
		}
	}
	var unchecked metav1.Object = obj
	if plainMaps(obj) {
		unchecked = unlabeled{obj}
	}
	return reword(slices.Concat(errs, apivalidation.ValidateObjectMetaAccessorUpdate(unchecked, old, metadataPath),
		apivalidation.ValidateFinalizers(obj.GetFinalizers(), metadataPath.Child("finalizers")), finalizerErrors(obj)))
}

func finalizerErrors(obj kinds.Object) field.ErrorList {
	if len(obj.GetFinalizers()) == 0 || strategyOf(kinds.ForObject(obj)).has(takesAnyFinalizer) {
		return nil
	}
	return validation.Finalizers(obj.GetFinalizers())
}

// versionErrors are those of the rules that depend on more than the object: on the
// API version that it came in, or on the cluster's compiler of schemas.
func (s *Server) versionErrors(w *write, old kinds.Object) field.ErrorList {
	switch obj := w.obj.(type) {
	case *corev1.Event:
		if before, _ := old.(*corev1.Event); w.Resource.Group != "" {
			return validation.EventsAPI(obj, before)
		}
	case *kinds.CRD:
		if w.Subresource == "" && !w.Simulated {
			before, _ := old.(*kinds.CRD)
			return validation.Definition(obj, before, s.engine.Kinds.Compiler)
		}
	}
	return nil
}

// reword gives an incomplete or banned owner reference the error of Kubernetes 1.34, which
// later versions of apimachinery word differently.
func reword(errs field.ErrorList) field.ErrorList {
	for i, err := range errs {
		if _, child, ok := strings.Cut(err.Field, "]."); ok && err.Type == field.ErrorTypeRequired && strings.HasPrefix(err.Field, "metadata.ownerReferences[") {
			errs[i] = field.Invalid(metadataPath.Child("ownerReferences", child), "", err.Detail)
		} else if !ok && strings.HasPrefix(err.Field, "metadata.ownerReferences[") {
			err.Field = "metadata.ownerReferences"
		}
	}
	return errs
}

// keepSystemFields carries over what an update cannot change, or may leave out.
func keepSystemFields(obj, old kinds.Object) {
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetGeneration(old.GetGeneration())
	obj.SetSelfLink(old.GetSelfLink())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	if obj.GetUID() == "" {
		obj.SetUID(old.GetUID())
	}
	if old.GetDeletionTimestamp() != nil {
		obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
	}
	if obj.GetDeletionGracePeriodSeconds() == nil {
		obj.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	}
}

// tidyMetadata drops repeated owner references, and turns empty lists and maps into nil, as encoding would.
func tidyMetadata(w *write) {
	obj := w.obj
	if refs := obj.GetOwnerReferences(); len(refs) > 1 {
		var distinct []metav1.OwnerReference
		var repeated []string
		for _, ref := range refs {
			if slices.ContainsFunc(distinct, func(other metav1.OwnerReference) bool { return other.UID == ref.UID && kinds.Equal(other, ref) }) {
				repeated = append(repeated, string(ref.UID))
			} else {
				distinct = append(distinct, ref)
			}
		}
		if obj.SetOwnerReferences(distinct); len(repeated) > 0 {
			w.Warnings = append(w.Warnings, ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, "+
				"and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: "+strings.Join(repeated, ", "))
		}
	}
	if len(obj.GetLabels()) == 0 {
		obj.SetLabels(nil)
	}
	if len(obj.GetAnnotations()) == 0 {
		obj.SetAnnotations(nil)
	}
	if len(obj.GetFinalizers()) == 0 {
		obj.SetFinalizers(nil)
	}
	if len(obj.GetOwnerReferences()) == 0 {
		obj.SetOwnerReferences(nil)
	}
}
