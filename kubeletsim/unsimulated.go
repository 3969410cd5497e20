package kubeletsim

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// warnOfUnsimulated names what would keep the pod from starting, or stop it, on a real node.
func (k *Kubelets) warnOfUnsimulated(pod *corev1.Pod, fixture bool) {
	if fixture && pod.DeletionTimestamp != nil {
		return
	}
	if pod.Spec.ActiveDeadlineSeconds != nil {
		k.engine.WarnAbout(pod, "spec.activeDeadlineSeconds", "is not simulated: the pod keeps running")
	}
	configMaps, secrets := kinds.For[*corev1.ConfigMap](), kinds.For[*corev1.Secret]()
	needs := func(field string, resource *kinds.Resource, name string, optional *bool) {
		if !ptr.Deref(optional, false) && k.engine.Store.Table(resource).Entry(store.Key{Namespace: pod.Namespace, Name: name}) == nil {
			k.engine.WarnAbout(pod, field, resource.Describe(pod.Namespace, name)+" is missing, which is not simulated: the pod starts anyway")
		}
	}
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.ConfigMap != nil {
			needs("spec.volumes", configMaps, v.ConfigMap.Name, v.ConfigMap.Optional)
		} else if v.Secret != nil {
			needs("spec.volumes", secrets, v.Secret.SecretName, v.Secret.Optional)
		}
	}
	for c := range podstate.Containers(&pod.Spec) {
		for _, from := range c.EnvFrom {
			if ref := from.ConfigMapRef; ref != nil {
				needs("spec.containers.envFrom", configMaps, ref.Name, ref.Optional)
			} else if ref := from.SecretRef; ref != nil {
				needs("spec.containers.envFrom", secrets, ref.Name, ref.Optional)
			}
		}
		for _, env := range c.Env {
			if from := env.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				needs("spec.containers.env", configMaps, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			} else if from != nil && from.SecretKeyRef != nil {
				needs("spec.containers.env", secrets, from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			}
		}
	}
}
