package validation

import (
	"bytes"
	"encoding/json"
	"reflect"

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
		errs := notNegative(revision.Revision, nil, "revision")
		if !reflect.DeepEqual(revisionContent(revision), revisionContent(old)) {
			errs = append(errs, field.Invalid(field.NewPath("data"), revision.Data, apivalidation.FieldImmutableErrorMsg))
		}
		return errs
	},
}

// revisionContent decodes the data, whose bytes change with a patch of any field. It is nil for malformed data.
func revisionContent(revision *appsv1.ControllerRevision) (content map[string]any) {
	if data, err := revision.Data.MarshalJSON(); err != nil || json.Unmarshal(data, &content) != nil {
		return nil
	}
	return content
}
