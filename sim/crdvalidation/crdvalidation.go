// Package crdvalidation has a cluster apply the schemas of its CRDs, with the API
// server's own libraries: pruning, defaults, OpenAPI validation, CEL rules and ratcheting.
//
//	sim.Test(t, f, sim.WithCRDValidation(crdvalidation.Upstream()))
//
// It is a package apart because those libraries are slow to compile (docs/performance.md),
// and because they need k8s.io/apiserver and k8s.io/apiextensions-apiserver at the same
// release as client-go.
package crdvalidation

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/sim"
)

// Upstream returns what sim.WithCRDValidation takes.
func Upstream() sim.CRDValidator { return sim.CRDValidator(kinds.NewValidator(compiler{})) }

type compiler struct{}

func (compiler) Check(crd, old *kinds.CRD) field.ErrorList {
	next, err := internal(crd)
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	if old != nil {
		if last, err := internal(old); err == nil { // a fixture may be malformed
			return validation.ValidateCustomResourceDefinitionUpdate(context.Background(), next, last)
		}
	}
	return validation.ValidateCustomResourceDefinition(context.Background(), next)
}

func internal(crd *kinds.CRD) (*apiextensions.CustomResourceDefinition, error) {
	converted := &apiextensions.CustomResourceDefinition{}
	return converted, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd.DeepCopy(), converted, nil)
}
