package defaults

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func extensionKinds(obj kinds.Object) filler {
	switch obj.(type) {
	case *kinds.CRD:
		return definitionRules
	case *kinds.Custom:
		return customRules
	}
	return nil
}

var definitionRules = &rules[*kinds.CRD]{
	defaults: apiextensionsv1.SetObjectDefaults_CustomResourceDefinition,
	create:   func(crd *kinds.CRD, _ metav1.Time) { noteStorageVersion(crd) },
	update:   func(crd, _ *kinds.CRD) { noteStorageVersion(crd) },
}

func noteStorageVersion(crd *kinds.CRD) {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	if i >= 0 && !slices.Contains(crd.Status.StoredVersions, crd.Spec.Versions[i].Name) {
		crd.Status.StoredVersions = append(slices.Clip(crd.Status.StoredVersions), crd.Spec.Versions[i].Name)
	}
}

// A custom object gets its defaults as it is decoded, and again once it has lost its status.
var customRules = &rules[*kinds.Custom]{
	create: func(obj *kinds.Custom, _ metav1.Time) { _, _ = obj.Coerce() }, // it has passed once
	status: func(obj, old *kinds.Custom, _ metav1.Time) {
		entries := obj.ManagedFields
		obj.ObjectMeta = old.ObjectMeta
		obj.ManagedFields = entries
	},
}
