package validation

import (
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

var objectNamePath = field.NewPath("metadata", "name")

// notNegative checks the number at a child of parent. It builds no path for a valid one.
func notNegative[N int32 | int64](n N, parent *field.Path, child string) field.ErrorList {
	if n >= 0 {
		return nil
	}
	return apivalidation.ValidateNonnegativeField(int64(n), parent.Child(child))
}

func notNegativeIfSet[N int32 | int64](n *N, parent *field.Path, child string) field.ErrorList {
	return notNegative(ptr.Deref(n, 0), parent, child)
}

// supportedValue lists the supported values in the order given.
func supportedValue[T ~string](value T, path *field.Path, supported ...T) field.ErrorList {
	if slices.Contains(supported, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, supported)}
}

// wellFormed turns the problems that check finds with a string into errors.
func wellFormed(value string, path *field.Path, check func(string) []string) (errs field.ErrorList) {
	for _, problem := range inCharacters(check(value)) {
		errs = append(errs, field.Invalid(path, value, problem))
	}
	return errs
}

// qualifiedKey checks a name that has the form of a label's key.
func qualifiedKey(name string, path *field.Path) field.ErrorList {
	var c podCheck
	c.qualifiedName(podPath{path}, name)
	return c.errs
}

// requiredPathSegment checks a name that must be usable in a URL.
func requiredPathSegment(name string, path *field.Path, ifMissing string) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, ifMissing)}
	}
	return wellFormed(name, path, rest.IsValidPathSegmentName)
}

// atMostItems checks the length of a list.
func atMostItems(length, limit int, path *field.Path) field.ErrorList {
	if length <= limit {
		return nil
	}
	return field.ErrorList{field.TooMany(path, length, limit)}
}
