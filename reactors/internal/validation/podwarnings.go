package validation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// podWarnings gathers the warnings for one valid pod or template.
type podWarnings struct {
	spec        *corev1.PodSpec
	annotations map[string]string
	texts       []string
}

func (w *podWarnings) add(text string) {
	if !slices.Contains(w.texts, text) {
		w.texts = append(w.texts, text)
	}
}

func (w *podWarnings) at(path *field.Path, format string, args ...any) {
	w.add(path.String() + ": " + fmt.Sprintf(format, args...))
}

// all returns the warnings for the template at root or, if that is nil, for a pod.
func (w *podWarnings) all(root *field.Path) []string {
	spec := root.Child("spec")
	w.placement(spec)
	if len(w.annotations) > 0 {
		w.deprecatedAnnotations(root.Child("metadata", "annotations"), root != nil)
	}
	w.volumes(spec)
	for i, alias := range w.spec.HostAliases {
		if slices.ContainsFunc(w.spec.HostAliases[:i], func(other corev1.HostAlias) bool { return other.IP == alias.IP }) {
			w.at(spec.Child("hostAliases").Index(i).Child("ip"), "duplicate ip %q", alias.IP)
		}
		w.texts = append(w.texts, legacyIPWarnings(spec.Child("hostAliases").Index(i).Child("ip"), alias.IP)...)
	}
	for i, secret := range w.spec.ImagePullSecrets {
		if slices.Contains(w.spec.ImagePullSecrets[:i], secret) {
			w.at(spec.Child("imagePullSecrets").Index(i).Child("name"), "duplicate name %q", secret.Name)
		}
		if secret.Name == "" {
			w.at(spec.Child("imagePullSecrets").Index(i).Child("name"), `invalid empty name ""`)
		}
	}
	for container := range containersAt(w.spec) {
		w.container(podPath{spec}, container)
	}
	w.ports(podPath{spec})
	if ptr.Deref(w.spec.TerminationGracePeriodSeconds, 0) < 0 {
		w.at(spec.Child("terminationGracePeriodSeconds"), "must be >= 0; negative values are invalid and will be treated as 1")
	}
	for i := 0; w.spec.DNSConfig != nil && i < len(w.spec.DNSConfig.Nameservers); i++ {
		w.texts = append(w.texts, legacyIPWarnings(spec.Child("dnsConfig", "nameservers").Index(i), w.spec.DNSConfig.Nameservers[i])...)
	}
	return w.texts
}

// podNodeLabelAdvice says what to use in place of a deprecated label of nodes, or "".
func podNodeLabelAdvice(key string) string {
	switch key {
	case "beta.kubernetes.io/arch", "beta.kubernetes.io/os":
		return fmt.Sprintf("deprecated since v1.14; use %q instead", strings.TrimPrefix(key, "beta."))
	case "beta.kubernetes.io/instance-type":
		return `deprecated since v1.17; use "node.kubernetes.io/instance-type" instead`
	case "failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone":
		return fmt.Sprintf("deprecated since v1.17; use %q instead", "topology"+strings.TrimPrefix(key, "failure-domain.beta"))
	case "node-role.kubernetes.io/master":
		return `use "node-role.kubernetes.io/control-plane" instead`
	}
	return ""
}

func (w *podWarnings) nodeLabel(path *field.Path, key string) {
	if advice := podNodeLabelAdvice(key); advice != "" {
		w.at(path, "%s is %s", key, advice)
	}
}

func (w *podWarnings) nullSelector(owner *field.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		w.at(owner.Child("labelSelector"), "a null labelSelector results in matching no pod")
	}
}

func (w *podWarnings) placement(spec *field.Path) {
	if len(w.spec.NodeSelector) > 0 {
		for _, key := range slices.Sorted(maps.Keys(w.spec.NodeSelector)) {
			if advice := podNodeLabelAdvice(key); advice != "" {
				w.at(spec.Child("nodeSelector").Key(key), "%s", advice)
			}
		}
	}
	if affinity := w.spec.Affinity; affinity != nil {
		w.nodeAffinity(spec.Child("affinity", "nodeAffinity"), affinity.NodeAffinity)
		w.podAffinity(spec.Child("affinity", "podAffinity"), affinity.PodAffinity)
		w.podAffinity(spec.Child("affinity", "podAntiAffinity"), (*corev1.PodAffinity)(affinity.PodAntiAffinity))
	}
	for i, spread := range w.spec.TopologySpreadConstraints {
		path := spec.Child("topologySpreadConstraints").Index(i)
		w.nodeLabel(path.Child("topologyKey"), spread.TopologyKey)
		w.nullSelector(path, spread.LabelSelector)
	}
}

func (w *podWarnings) nodeAffinity(path *field.Path, affinity *corev1.NodeAffinity) {
	if affinity == nil {
		return
	}
	check := func(path *field.Path, term corev1.NodeSelectorTerm) {
		for i, r := range term.MatchExpressions {
			path := path.Child("matchExpressions").Index(i)
			w.nodeLabel(path.Child("key"), r.Key)
			for j, value := range r.Values {
				for _, problem := range podLabelValueProblems(value) {
					w.at(path.Child("values").Index(j), "%s is invalid, %s", value, problem)
				}
			}
		}
	}
	for i, term := range requiredNodeTerms(w.spec) {
		check(path.Child(requiredAffinity, "nodeSelectorTerms").Index(i), term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		check(path.Child(preferredAffinity).Index(i).Child("preference"), term.Preference)
	}
}

func (w *podWarnings) podAffinity(path *field.Path, affinity *corev1.PodAffinity) {
	if affinity == nil {
		return
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		w.nullSelector(path.Child(requiredAffinity).Index(i), term.LabelSelector)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		w.nullSelector(path.Child(preferredAffinity).Index(i).Child("podAffinityTerm"), term.PodAffinityTerm.LabelSelector)
	}
}

func (w *podWarnings) deprecatedAnnotations(path *field.Path, template bool) {
	warn := func(key, status, instead string) {
		if _, ok := w.annotations[key]; ok {
			w.at(path.Key(key), "%s; use the %q field instead", status, instead)
		}
	}
	warn("scheduler.alpha.kubernetes.io/critical-pod", "non-functional in v1.16+", "priorityClassName")
	warn("security.alpha.kubernetes.io/sysctls", "non-functional in v1.11+", "sysctls")
	warn("security.alpha.kubernetes.io/unsafe-sysctls", "non-functional in v1.11+", "sysctls")
	pod := ptr.Deref(w.spec.SecurityContext, corev1.PodSecurityContext{})
	if pod.SeccompProfile == nil {
		warn(podSeccompKey, "non-functional in v1.27+", "seccompProfile")
	}
	for container := range containersAt(w.spec) {
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		if own.SeccompProfile == nil {
			warn(containerSeccompPrefix+container.Name, "non-functional in v1.27+", "seccompProfile")
		}
		// By now a pod's annotation has become its container's field.
		if template && own.AppArmorProfile == nil && pod.AppArmorProfile == nil || !template && own.AppArmorProfile != nil {
			warn(containerAppArmorPrefix+container.Name, "deprecated since v1.30", "appArmorProfile")
		}
	}
}

func (w *podWarnings) container(spec podPath, container containerAt) {
	bytes := func(side string, list corev1.ResourceList) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
			if isFractionalQuantity(list[name]) {
				w.at(container.under(spec).Child("resources", side).Key(string(name)), "fractional byte value %q is invalid, must be an integer", podQuantity(list[name]))
			}
		}
	}
	bytes("limits", container.Resources.Limits)
	bytes("requests", container.Resources.Requests)
	for i, v := range container.Env {
		if !slices.ContainsFunc(container.Env[:i], func(other corev1.EnvVar) bool { return other.Name == v.Name }) {
			continue
		}
		if self := "$(" + v.Name + ")"; v.Value == self || !strings.Contains(v.Value, self) { // building on the earlier value is fine
			w.at(container.under(spec).Child("env").Index(i), "hides previous definition of %q, which may be dropped when using apply", v.Name)
		}
	}
}

// ports compares each port with all those before it, in any container.
func (w *podWarnings) ports(spec podPath) {
	type placedPort struct {
		corev1.ContainerPort
		path *field.Path
	}
	var earlier []placedPort
	for container := range containersAt(w.spec) {
		for i, port := range container.Ports {
			path := container.under(spec).Child("ports").Index(i)
			if port.HostIP != "" && port.HostPort == 0 {
				w.at(path, "hostIP set without hostPort: %+v", port)
			}
			for _, other := range earlier {
				if clash := portClash(port, other.ContainerPort); clash != "" {
					w.at(path, "%s port definition with %s", clash, other.path)
				}
			}
			if j := slices.IndexFunc(earlier, func(other placedPort) bool { return other.Name == port.Name }); j >= 0 && port.Name != "" {
				w.at(path, "duplicate port name %q with %s, services and probes that select ports by name will use %[2]s", port.Name, earlier[j].path)
			}
			earlier = append(earlier, placedPort{port, path})
		}
	}
}

func portClash(a, b corev1.ContainerPort) string {
	switch {
	case a.ContainerPort != b.ContainerPort || a.Protocol != b.Protocol:
		return ""
	case a.HostIP == b.HostIP && a.HostPort == b.HostPort:
		return "duplicate"
	case a.HostPort == 0 || b.HostPort == 0:
		return "overlapping"
	case a.HostPort == b.HostPort && (a.HostIP == "" || b.HostIP == ""):
		return "dangerously ambiguous"
	}
	return ""
}
