package dump

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// rootCA is the ConfigMap that every namespace gets.
const rootCA = "kube-root-ca.crt"

// podSpecOf returns the spec of a pod, or of those that may be made from obj, or nil.
func podSpecOf(obj kinds.Object) *corev1.PodSpec {
	if template := kinds.PodTemplate(obj); template != nil {
		return &template.Spec
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		return &obj.Spec
	case *batchv1.CronJob:
		return &obj.Spec.JobTemplate.Spec.Template.Spec
	case *appsv1.ControllerRevision:
		var patch appsv1.DaemonSet // a StatefulSet's has the same shape
		if json.Unmarshal(obj.Data.Raw, &patch) == nil {
			return &patch.Spec.Template.Spec
		}
	}
	return nil
}

// references assumes what a pod of that spec cannot start without.
func (g *Gaps) references(namespace string, spec *corev1.PodSpec) {
	if account := cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount); account != "default" {
		assume(g, &corev1.ServiceAccount{ObjectMeta: named(namespace, account)})
	}
	n := needs{g, namespace}
	for container := range podstate.Containers(spec) {
		n.environment(container)
	}
	for i := range spec.Volumes {
		n.volume(&spec.Volumes[i])
	}
}

// needs are those of the pods of one namespace.
type needs struct {
	*Gaps
	namespace string
}

func (n needs) environment(container *corev1.Container) {
	for _, from := range container.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			n.configMap(ref.Name, ref.Optional)
		}
		if ref := from.SecretRef; ref != nil {
			n.secret(ref.Name, ref.Optional)
		}
	}
	for _, env := range container.Env {
		from := ptr.Deref(env.ValueFrom, corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			n.configMap(ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
		}
		if ref := from.SecretKeyRef; ref != nil {
			n.secret(ref.Name, ref.Optional, corev1.KeyToPath{Key: ref.Key})
		}
	}
}

func (n needs) volume(v *corev1.Volume) {
	switch {
	case v.ConfigMap != nil:
		n.configMap(v.ConfigMap.Name, v.ConfigMap.Optional, v.ConfigMap.Items...)
	case v.Secret != nil:
		n.secret(v.Secret.SecretName, v.Secret.Optional, v.Secret.Items...)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if s := source.ConfigMap; s != nil {
				n.configMap(s.Name, s.Optional, s.Items...)
			}
			if s := source.Secret; s != nil {
				n.secret(s.Name, s.Optional, s.Items...)
			}
		}
	}
}

func (n needs) configMap(name string, optional *bool, items ...corev1.KeyToPath) {
	if name != rootCA && !ptr.Deref(optional, false) {
		require(n.Gaps, &corev1.ConfigMap{ObjectMeta: named(n.namespace, name)}, items, func(m *corev1.ConfigMap) *map[string]string { return &m.Data })
	}
}

func (n needs) secret(name string, optional *bool, items ...corev1.KeyToPath) {
	if !ptr.Deref(optional, false) {
		standIn := &corev1.Secret{ObjectMeta: named(n.namespace, name), Type: corev1.SecretTypeOpaque}
		require(n.Gaps, standIn, items, func(s *corev1.Secret) *map[string][]byte { return &s.Data })
	}
}

// require assumes standIn, and gives this load's stand-in of its name the keys, with empty values.
func require[T kinds.Object, V any](g *Gaps, standIn T, items []corev1.KeyToPath, dataOf func(T) *map[string]V) {
	assume(g, standIn)
	obj, ok := g.byName[identity{kinds.For[T](), store.KeyOf(standIn)}].(T)
	if !ok || len(items) == 0 || obj.GetAnnotations()[kinds.AssumedAnnotation] == "" {
		return
	}
	data := dataOf(obj)
	if *data == nil {
		*data = map[string]V{}
	}
	for _, item := range items {
		var empty V
		(*data)[item.Key] = empty
	}
}
