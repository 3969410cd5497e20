package crdvalidation

import (
	"regexp"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// pathStep matches a field's name, or an index or key in brackets.
var pathStep = regexp.MustCompile(`\[[^]]*]|[^.[]+`)

// reword has a failed rule show the type of the value that it is about, as
// Kubernetes 1.34 does. Later libraries show a scalar itself, and nothing of the rest.
func (s *schema) reword(errs field.ErrorList) field.ErrorList {
	for _, err := range errs {
		if err.Type == field.ErrorTypeInvalid || err.Type == field.ErrorTypeDuplicate {
			_, composite := err.BadValue.(field.OmitValueType)
			err.BadValue = s.typeAt(err.Field, composite)
		}
	}
	return errs
}

// typeAt returns the type at a path. A rule's fieldPath may lead on from its own value,
// so for a composite value it is that of the last object or array on the way that has rules.
func (s *schema) typeAt(path string, composite bool) string {
	node, holder := s.structural, s.structural
	for _, step := range pathStep.FindAllString(path, -1) {
		if node = child(node, step); node == nil {
			break
		}
		if !composite || len(node.XValidations) > 0 && (node.Type == "object" || node.Type == "array") {
			holder = node
		}
	}
	return holder.Type
}

func child(node *structuralschema.Structural, step string) *structuralschema.Structural {
	if property, ok := node.Properties[step]; ok {
		return &property
	}
	if node.AdditionalProperties != nil {
		return node.AdditionalProperties.Structural
	}
	return node.Items
}
