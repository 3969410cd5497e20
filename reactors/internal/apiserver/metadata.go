package apiserver

import (
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var metadataPath = field.NewPath("metadata")

func metadataErrors(resource *kinds.Resource, obj kinds.Object) field.ErrorList {
	return reword(apivalidation.ValidateObjectMetaAccessor(obj, resource.Namespaced, strategyOf(resource).nameRule(), metadataPath))
}

func metadataUpdateErrors(obj, old kinds.Object) field.ErrorList {
	return reword(append(apivalidation.ValidateObjectMetaAccessorUpdate(obj, old, metadataPath),
		apivalidation.ValidateFinalizers(obj.GetFinalizers(), metadataPath.Child("finalizers"))...))
}

// reword gives an incomplete owner reference the error of Kubernetes 1.34, which
// later versions of apimachinery word differently.
func reword(errs field.ErrorList) field.ErrorList {
	for i, err := range errs {
		if _, child, ok := strings.Cut(err.Field, "]."); ok && err.Type == field.ErrorTypeRequired && strings.HasPrefix(err.Field, "metadata.ownerReferences[") {
			errs[i] = field.Invalid(metadataPath.Child("ownerReferences", child), "", err.Detail)
		}
	}
	return errs
}

// keepSystemFields carries over what an update cannot change, or may leave out.
func keepSystemFields(obj, old kinds.Object) {
	obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetGeneration(old.GetGeneration())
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

// dropEmptyMetadata turns empty lists and maps into nil, as encoding would.
func dropEmptyMetadata(obj kinds.Object) {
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
