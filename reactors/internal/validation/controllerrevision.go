package validation

import (
	"bytes"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var controllerRevisionRules = &rules[*appsv1.ControllerRevision]{
	create: func(revision *appsv1.ControllerRevision) field.ErrorList {
		errs, path := notNegative(revision.Revision, nil, "revision"), field.NewPath("data")
		switch data, err := revision.Data.MarshalJSON(); {
		case err == nil && string(data) == "null":
			errs = append(errs, field.Required(path, "data is mandatory"))
		case !json.Valid(data) || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
			errs = append(errs, field.Required(path, "data must be a valid JSON object"))
		}
		return errs
	},
	update: func(revision, old *appsv1.ControllerRevision) field.ErrorList {
		return append(notNegative(revision.Revision, nil, "revision"), apivalidation.ValidateImmutableField(revision.Data, old.Data, field.NewPath("data"))...)
	},
}
