package kubeletsim

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
)

// hostnames returns what hostname and hostname -f print in the pod.
func hostnames(pod *corev1.Pod) (name, full string) {
	if pod.Spec.HostNetwork {
		return pod.Spec.NodeName, pod.Spec.NodeName
	}
	name = cmp.Or(pod.Spec.Hostname, pod.Name)
	name = strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-.")
	if full = name; pod.Spec.Subdomain != "" {
		full = name + "." + pod.Spec.Subdomain + "." + pod.Namespace + ".svc.cluster.local"
	}
	if ptr.Deref(pod.Spec.SetHostnameAsFQDN, false) {
		name = full
	}
	return name, full
}

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// environment returns a container's variables, from the ConfigMaps and Secrets as they are now.
func (k *kubelets) environment(pod *corev1.Pod, spec *corev1.Container, hostname string) map[string]string {
	env := map[string]string{"HOSTNAME": hostname}
	for _, from := range spec.EnvFrom {
		var data map[string][]byte
		if from.ConfigMapRef != nil {
			data = k.configMapData(pod, from.ConfigMapRef.Name)
		} else if from.SecretRef != nil {
			data = k.secretData(pod, from.SecretRef.Name)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, v := range spec.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			env[v.Name] = variableReference.ReplaceAllStringFunc(v.Value, func(text string) string {
				if value, ok := env[strings.Trim(text, "$()")]; ok {
					return value
				}
				return strings.Replace(text, "$$", "$", 1)
			})
		case from.FieldRef != nil:
			env[v.Name] = podField(pod, from.FieldRef.FieldPath)
		case from.ConfigMapKeyRef != nil:
			setFrom(env, v.Name, k.configMapData(pod, from.ConfigMapKeyRef.Name), from.ConfigMapKeyRef.Key)
		case from.SecretKeyRef != nil:
			setFrom(env, v.Name, k.secretData(pod, from.SecretKeyRef.Name), from.SecretKeyRef.Key)
		}
	}
	return env
}

func setFrom(env map[string]string, name string, data map[string][]byte, key string) {
	if value, ok := data[key]; ok {
		env[name] = string(value)
	}
}

func podField(pod *corev1.Pod, path string) string {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	return map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "metadata.uid": string(pod.UID),
		"metadata.labels": pod.Labels[key], "metadata.annotations": pod.Annotations[key],
		"spec.nodeName": pod.Spec.NodeName, "spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.hostIP": pod.Status.HostIP, "status.hostIPs": pod.Status.HostIP, "status.podIP": pod.Status.PodIP, "status.podIPs": pod.Status.PodIP,
	}[path]
}

func (k *kubelets) configMapData(pod *corev1.Pod, name string) map[string][]byte {
	data := map[string][]byte{}
	if m := store.ViewOf[*corev1.ConfigMap](k.engine.Store).Get(store.Key{Namespace: pod.Namespace, Name: name}); m != nil {
		maps.Copy(data, m.BinaryData)
		for key, value := range m.Data {
			data[key] = []byte(value)
		}
	}
	return data
}

func (k *kubelets) secretData(pod *corev1.Pod, name string) map[string][]byte {
	return ptr.Deref(store.ViewOf[*corev1.Secret](k.engine.Store).Get(store.Key{Namespace: pod.Namespace, Name: name}), corev1.Secret{}).Data
}
