package validation

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var secretRules = &rules[*corev1.Secret]{
	create: secretData,
	update: func(secret, old *corev1.Secret) field.ErrorList {
		return slices.Concat(apivalidation.ValidateImmutableField(secret.Type, old.Type, field.NewPath("type")),
			frozenField(old.Immutable, ptr.Deref(secret.Immutable, false), field.NewPath("immutable")),
			frozenField(old.Immutable, maps.EqualFunc(secret.Data, old.Data, bytes.Equal), configDataPath),
			secretData(secret))
	},
	warnings: func(secret, _ *corev1.Secret) []string {
		if secret.Type != corev1.SecretTypeTLS {
			return nil
		}
		if _, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
			return []string{err.Error()}
		}
		return nil
	},
}

func secretData(secret *corev1.Secret) field.ErrorList {
	size, errs := configEntries(secret.Data, configDataPath)
	if size > corev1.MaxSecretSize {
		errs = append(errs, field.TooLong(configDataPath, "", corev1.MaxSecretSize))
	}
	return append(errs, secretOfType(secret)...)
}

func secretOfType(secret *corev1.Secret) field.ErrorList {
	switch secret.Type {
	case corev1.SecretTypeServiceAccountToken:
		if secret.Annotations[corev1.ServiceAccountNameKey] == "" {
			return field.ErrorList{field.Required(field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey), "")}
		}
	case corev1.SecretTypeDockercfg:
		return dockerConfig(secret, corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		return dockerConfig(secret, corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		if errs := requiredSecretKeys(secret, corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey); len(errs) == 2 { // either will do
			return errs
		}
	case corev1.SecretTypeSSHAuth:
		if len(secret.Data[corev1.SSHAuthPrivateKey]) == 0 {
			return field.ErrorList{field.Required(configDataPath.Key(corev1.SSHAuthPrivateKey), "")}
		}
	case corev1.SecretTypeTLS:
		return requiredSecretKeys(secret, corev1.TLSCertKey, corev1.TLSPrivateKeyKey)
	}
	return nil
}

func requiredSecretKeys(secret *corev1.Secret, keys ...string) (errs field.ErrorList) {
	for _, key := range keys {
		if _, ok := secret.Data[key]; !ok {
			errs = append(errs, field.Required(configDataPath.Key(key), ""))
		}
	}
	return errs
}

func dockerConfig(secret *corev1.Secret, key string) field.ErrorList {
	if errs := requiredSecretKeys(secret, key); len(errs) > 0 {
		return errs
	}
	if err := json.Unmarshal(secret.Data[key], &map[string]any{}); err != nil { // the message names this type
		return field.ErrorList{field.Invalid(configDataPath.Key(key), "<secret contents redacted>", err.Error())}
	}
	return nil
}
