package crdvalidation

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

type schema struct {
	structural    *structuralschema.Structural
	whole, status validation.SchemaValidator // status is nil if the schema has none
	rules         func() *cel.Validator      // compiled when first needed; nil if there are none
}

func (compiler) Compile(given *apiextensionsv1.CustomResourceValidation) (kinds.Schema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(given.OpenAPIV3Schema.DeepCopy(), &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	s := &schema{structural: structural.DeepCopy()}
	if err := defaulting.PruneDefaults(s.structural); err != nil {
		return nil, err
	}
	s.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(s.structural, true, celconfig.PerCallLimit) })
	if s.whole, _, err = validation.NewSchemaValidator(&props); err != nil {
		return nil, err
	}
	if status, ok := props.Properties["status"]; ok {
		s.status, _, err = validation.NewSchemaValidator(&status)
	}
	return s, err
}

func (s *schema) Coerce(obj kinds.Fields) ([]string, error) {
	unknown := pruning.PruneWithOptions(obj, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, s.structural)
	problem, embedded := objectmeta.CoerceWithOptions(nil, obj, s.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if problem != nil {
		return nil, problem
	}
	defaulting.Default(obj, s.structural)
	return append(unknown, embedded...), nil
}

// Validate lets an update keep what was already wrong, as the real server does.
func (s *schema) Validate(obj, old kinds.Fields, statusOnly bool) (errs field.ErrorList) {
	var unchanged *common.CorrelatedObject
	if old != nil {
		unchanged = common.NewCorrelatedObject(obj, old, &model.Structural{Structural: s.structural})
	}
	switch status, hasStatus := obj["status"]; {
	case old == nil:
		errs = validation.ValidateCustomResource(nil, obj, s.whole)
	case !statusOnly:
		errs = validation.ValidateCustomResourceUpdate(nil, obj, old, s.whole, validation.WithRatcheting(unchanged))
	case hasStatus:
		errs = validation.ValidateCustomResourceUpdate(field.NewPath("status"), status, old["status"], s.status, validation.WithRatcheting(unchanged.Key("status")))
	}
	if len(errs) > 1 { // later libraries say twice that a fraction is no integer
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
			return strings.HasPrefix(err.Detail, "Checked value must be of type integer (default format)")
		})
	}
	if !statusOnly {
		errs = append(errs, s.checkEmbedded(obj)...)
	}
	if old == nil || len(listtype.ValidateListSetsAndMaps(nil, s.structural, old)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, obj)...)
	}
	return append(errs, s.checkRules(obj, old, unchanged, errs)...)
}

// checkEmbedded checks the metadata of embedded objects, with a function that gained an argument in v0.37.
func (s *schema) checkEmbedded(obj kinds.Fields) field.ErrorList {
	switch validate := any(objectmeta.Validate).(type) {
	case func(*field.Path, any, *structuralschema.Structural, bool) field.ErrorList:
		return validate(nil, obj, s.structural, false)
	case func(context.Context, *field.Path, any, *structuralschema.Structural, bool) field.ErrorList:
		return validate(context.Background(), nil, obj, s.structural, false)
	}
	return field.ErrorList{field.InternalError(nil, errors.New("fakecluster does not support this version of k8s.io/apiextensions-apiserver"))}
}

// checkRules runs the CEL rules, unless the object is so wrong that they might be costly or make no sense.
func (s *schema) checkRules(obj, old kinds.Fields, unchanged *common.CorrelatedObject, found field.ErrorList) (errs field.ErrorList) {
	grave := []field.ErrorType{field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid}
	switch rules := s.rules(); {
	case rules == nil:
	case slices.ContainsFunc(found, func(err *field.Error) bool { return slices.Contains(grave, err.Type) }):
		return field.ErrorList{field.Invalid(nil, nil, "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation")}
	case old == nil:
		errs, _ = rules.Validate(context.Background(), nil, s.structural, obj, nil, celconfig.RuntimeCELCostBudget)
	default:
		errs, _ = rules.Validate(context.Background(), nil, s.structural, obj, old, celconfig.RuntimeCELCostBudget, cel.WithRatcheting(unchanged))
	}
	return s.reword(errs)
}
