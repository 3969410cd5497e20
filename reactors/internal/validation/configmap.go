package validation

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/plain"
)

var (
	configDataPath = field.NewPath("data")
	binaryDataPath = field.NewPath("binaryData")
)

var configMapRules = &rules[*corev1.ConfigMap]{
	create: configMapData,
	update: func(configMap, old *corev1.ConfigMap) field.ErrorList {
		return slices.Concat(
			frozenField(old.Immutable, ptr.Deref(configMap.Immutable, false), field.NewPath("immutable")),
			frozenField(old.Immutable, maps.Equal(configMap.Data, old.Data), configDataPath),
			frozenField(old.Immutable, maps.EqualFunc(configMap.BinaryData, old.BinaryData, bytes.Equal), binaryDataPath),
			configMapData(configMap))
	},
}

func configMapData(configMap *corev1.ConfigMap) field.ErrorList {
	textSize, errs := configEntries(configMap.Data, configDataPath)
	for _, key := range keysInOrder(nil, configMap.BinaryData) {
		if _, ok := configMap.Data[key]; ok {
			errs = append(errs, field.Invalid(configDataPath.Key(key), key, "duplicate of key present in binaryData"))
		}
	}
	binarySize, binaryErrs := configEntries(configMap.BinaryData, binaryDataPath)
	if errs = append(errs, binaryErrs...); textSize+binarySize > corev1.MaxSecretSize {
		errs = append(errs, field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
	return errs
}

// configEntries checks the keys of a ConfigMap or Secret, and adds up the bytes of its values.
func configEntries[V string | []byte](entries map[string]V, path *field.Path) (size int, errs field.ErrorList) {
	for _, key := range keysInOrder(make([]string, 0, 8), entries) {
		if size += len(entries[key]); !plain.Domain(key) {
			errs = append(errs, wellFormed(key, path.Key(key), utilvalidation.IsConfigMapKey)...)
		}
	}
	return size, errs
}

// frozenField refuses a change to a ConfigMap or Secret that was marked immutable.
func frozenField(immutable *bool, unchanged bool, path *field.Path) field.ErrorList {
	if unchanged || !ptr.Deref(immutable, false) {
		return nil
	}
	return field.ErrorList{field.Forbidden(path, "field is immutable when `immutable` is set")}
}
