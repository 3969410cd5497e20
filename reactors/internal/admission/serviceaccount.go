package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	tokenVolumePrefix = "kube-api-access-"
	tokenPath         = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// serviceAccount gives a pod its account, pull secrets and token. In a namespace
// that holds fixtures, the account need not exist. Nor need the default account,
// since the real server waits the moment that its controller takes.
func (c *Chain) serviceAccount(pod *corev1.Pod) error {
	if c.ignoresAccounts {
		return nil
	}
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return mirrorPodRefusal(&pod.Spec)
	}
	name := cmp.Or(pod.Spec.ServiceAccountName, "default")
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = name, name
	account := c.accounts.Get(store.Key{Namespace: pod.Namespace, Name: name})
	if account == nil {
		if name != "default" && !c.store.HasFixtures(pod.Namespace) {
			return fmt.Errorf("error looking up service account %s/%s: serviceaccount %q not found", pod.Namespace, name, name)
		}
		account = &corev1.ServiceAccount{}
	}
	if len(pod.Spec.ImagePullSecrets) == 0 {
		pod.Spec.ImagePullSecrets = account.ImagePullSecrets
	}
	if ptr.Deref(cmp.Or(pod.Spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken), true) {
		c.mountToken(&pod.Spec)
	}
	return onlyMountableSecrets(&pod.Spec, account)
}

func (c *Chain) mountToken(spec *corev1.PodSpec) {
	var volume string
	for _, v := range spec.Volumes {
		if strings.HasPrefix(v.Name, tokenVolumePrefix) {
			volume = v.Name
			break
		}
	}
	for container := range podstate.Containers(spec) {
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == tokenPath }) {
			continue
		}
		if volume == "" {
			volume = tokenVolumePrefix + c.rand.Suffix()
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Projected: c.token}})
		}
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume, ReadOnly: true, MountPath: tokenPath})
	}
}

// RenameToken draws another name for the token's volume, if Create added one. spec may be a shallow copy.
func (c *Chain) RenameToken(spec *corev1.PodSpec) {
	last := len(spec.Volumes) - 1
	if last < 0 || spec.Volumes[last].Projected != c.token {
		return
	}
	old, name := spec.Volumes[last].Name, tokenVolumePrefix+c.rand.Suffix()
	spec.Volumes, spec.InitContainers, spec.Containers = slices.Clone(spec.Volumes), slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	spec.Volumes[last].Name = name
	for container := range podstate.Containers(spec) {
		if i := slices.IndexFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == old }); i >= 0 {
			container.VolumeMounts = slices.Clone(container.VolumeMounts)
			container.VolumeMounts[i].Name = name
		}
	}
}

func tokenSource() *corev1.ProjectedVolumeSource {
	return &corev1.ProjectedVolumeSource{
		DefaultMode: ptr.To(corev1.ProjectedVolumeSourceDefaultMode),
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: ptr.To[int64](3607)}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
				Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
			}}},
		},
	}
}
