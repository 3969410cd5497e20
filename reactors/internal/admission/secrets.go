package admission

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

const enforceSecretsAnnotation = "kubernetes.io/enforce-mountable-secrets"

// A secretUse is one place where a pod mounts a Secret or reads it into its environment.
type secretUse struct{ secret, place string }

func secretUses(spec *corev1.PodSpec) (uses []secretUse) {
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			uses = append(uses, secretUse{volume.Secret.SecretName, "volume with"})
		}
	}
	for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		container := describeContainer(c.Name, i < len(spec.InitContainers))
		for _, env := range c.Env {
			if env.ValueFrom != nil && env.ValueFrom.SecretKeyRef != nil {
				uses = append(uses, secretUse{env.ValueFrom.SecretKeyRef.Name, container + " with envVar " + env.Name + " referencing"})
			}
		}
		for _, from := range c.EnvFrom {
			if from.SecretRef != nil {
				uses = append(uses, secretUse{from.SecretRef.Name, container + " with envFrom referencing"})
			}
		}
	}
	return uses
}

func describeContainer(name string, isInit bool) string {
	if isInit {
		return "init container " + name
	}
	return "container " + name
}

// onlyMountableSecrets holds a pod to the Secrets that its account lists, if the account asks for that.
func onlyMountableSecrets(spec *corev1.PodSpec, account *corev1.ServiceAccount) error {
	text, annotated := account.Annotations[enforceSecretsAnnotation]
	if !annotated {
		return nil
	}
	if enforce, _ := strconv.ParseBool(text); !enforce {
		return nil
	}
	for _, use := range secretUses(spec) {
		if !slices.ContainsFunc(account.Secrets, func(ref corev1.ObjectReference) bool { return ref.Name == use.secret }) {
			return fmt.Errorf("%s secret.secretName=%q is not allowed because service account %s does not reference that secret", use.place, use.secret, account.Name)
		}
	}
	for i, ref := range spec.ImagePullSecrets {
		if !slices.Contains(account.ImagePullSecrets, ref) {
			return fmt.Errorf("imagePullSecrets[%d].name=%q is not allowed because service account %s does not reference that imagePullSecret", i, ref.Name, account.Name)
		}
	}
	return nil
}

// mirrorPodRefusal keeps credentials from a pod that a kubelet made up.
func mirrorPodRefusal(spec *corev1.PodSpec) error {
	var projections []corev1.VolumeProjection
	for _, volume := range spec.Volumes {
		if volume.Projected != nil {
			projections = append(projections, volume.Projected.Sources...)
		}
	}
	switch {
	case spec.ServiceAccountName != "":
		return errors.New("a mirror pod may not reference service accounts")
	case len(spec.ImagePullSecrets) > 0, len(secretUses(spec)) > 0,
		slices.ContainsFunc(projections, func(p corev1.VolumeProjection) bool { return p.Secret != nil }):
		return errors.New("a mirror pod may not reference secrets")
	case slices.ContainsFunc(projections, func(p corev1.VolumeProjection) bool { return p.ServiceAccountToken != nil }):
		return errors.New("a mirror pod may not use ServiceAccountToken volume projections")
	}
	return nil
}
