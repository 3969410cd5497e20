package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

var quotaScenarios = []scenario{
	{"quota-compute", quotaCompute},
	{"quota-must-specify", quotaMustSpecify},
	{"quota-pod-shapes", quotaPodShapes},
	{"quota-other-resources", quotaOtherResources},
	{"quota-finished-pods", quotaFinishedPods},
	{"quota-scopes", quotaScopes},
	{"quota-scope-selector", quotaScopeSelector},
	{"quota-several", quotaSeveral},
	{"quota-lowered", quotaLowered},
	{"quota-status-unknown", quotaStatusUnknown},
	{"quota-object-counts", quotaObjectCounts},
	{"quota-custom-counts", quotaCustomCounts},
	{"quota-services", quotaServices},
	{"quota-claims", quotaClaims},
	{"quota-workload", quotaWorkload},
}

func (s *session) quotas() typedcorev1.ResourceQuotaInterface {
	return s.client.CoreV1().ResourceQuotas(s.ns)
}

// addQuota creates a quota, and waits for its status.
func (s *session) addQuota(name string, spec corev1.ResourceQuotaSpec) {
	must(s.quotas().Create(s.ctx, &corev1.ResourceQuota{ObjectMeta: named(name), Spec: spec}, createOpts))
	s.await("the quota's status", func() bool { return len(must(s.quotas().Get(s.ctx, name, getOpts)).Status.Hard) > 0 })
}

func hard(pairs ...string) corev1.ResourceQuotaSpec {
	return corev1.ResourceQuotaSpec{Hard: resources(pairs...)}
}

func (s *session) patchQuota(name, patch string, subresource ...string) {
	must(s.quotas().Patch(s.ctx, name, types.MergePatchType, []byte(patch), patchOpts, subresource...))
}

// quotaUse notes the status of every quota, once it has settled.
func (s *session) quotaUse() {
	s.settle()
	s.quotaUseNow()
}

func (s *session) quotaUseNow() {
	amounts := func(list corev1.ResourceList) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(list)) {
			parts = append(parts, fmt.Sprintf("%s=%s", name, ptr.To(list[name])))
		}
		return strings.Join(parts, " ")
	}
	for _, q := range must(s.quotas().List(s.ctx, listOpts)).Items {
		s.notef("  %s uses %s\n    of %s", q.Name, amounts(q.Status.Used), amounts(q.Status.Hard))
	}
}

// charge tries to create a pod that no scheduler takes.
func (s *session) charge(name string, changes ...func(*corev1.PodSpec)) {
	s.answer(name, errOf(s.pods().Create(s.ctx, unscheduled(name, changes...), createOpts)))
}

func unscheduled(name string, changes ...func(*corev1.PodSpec)) *corev1.Pod {
	pod := newPod(name, name, "")
	pod.Spec.SchedulerName = "nobody"
	for _, change := range changes {
		change(&pod.Spec)
	}
	return pod
}

func quotaCompute(s *session) {
	s.charge("before", asks("cpu", "250m", "memory", "256Mi"))
	s.addQuota("compute", hard("cpu", "1", "memory", "1Gi", "requests.cpu", "1", "requests.memory", "1Gi", "limits.cpu", "2", "limits.memory", "2Gi", "pods", "3"))
	s.quotaUse()
	s.charge("fits", asks("cpu", "500m", "memory", "512Mi"))
	s.quotaUseNow()
	s.charge("cpu", asks("cpu", "251m", "memory", "1Mi"))
	s.charge("everything", asks("cpu", "2", "memory", "2G"))
	s.charge("fits", asks("cpu", "500m", "memory", "512Mi"))
	generated := unscheduled("a", asks("cpu", "1", "memory", "1Mi"))
	generated.Name, generated.GenerateName = "", "generated-"
	s.answer("generated", errOf(s.pods().Create(s.ctx, generated, createOpts)))
	for _, cpu := range []string{"1", "1m"} {
		s.answer("dry run", errOf(s.pods().Create(s.ctx, unscheduled("dry", asks("cpu", cpu, "memory", "1Mi")), metav1.CreateOptions{DryRun: dryRun})))
	}
	s.quotaUseNow()
	s.charge("exactly", asks("cpu", "250m", "memory", "256Mi"))
	s.charge("nothing", asks("cpu", "0", "memory", "0"))
	check(s.pods().Delete(s.ctx, "fits", deleteOpts))
	s.quotaUse()
}

func quotaMustSpecify(s *session) {
	s.addQuota("compute", hard("cpu", "9", "requests.memory", "9Gi", "limits.cpu", "9", "requests.ephemeral-storage", "1Gi"))
	s.settle()
	s.charge("bare")
	s.charge("cpu-only", asks("cpu", "1"))
	s.charge("requests-only", func(p *corev1.PodSpec) { p.Containers[0].Resources.Requests = resources("cpu", "1", "memory", "1Mi") })
	s.charge("several", asks("cpu", "1"), func(p *corev1.PodSpec) {
		p.Containers, p.InitContainers = append(p.Containers, corev1.Container{Name: "b", Image: "a"}), []corev1.Container{{Name: "init", Image: "a"}}
	})
	s.charge("pod-level", func(p *corev1.PodSpec) { p.Resources = &corev1.ResourceRequirements{Requests: resources("cpu", "2")} })
	limits := &corev1.LimitRange{ObjectMeta: named("defaults"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
		{Type: corev1.LimitTypeContainer, Default: resources("cpu", "1", "memory", "1Gi")},
	}}}
	must(s.client.CoreV1().LimitRanges(s.ns).Create(s.ctx, limits, createOpts))
	s.settle()
	s.charge("defaulted")
	s.quotaUse()
}

func quotaPodShapes(s *session) {
	s.addQuota("compute", hard("requests.cpu", "99", "limits.cpu", "99"))
	s.settle()
	container := func(name, cpu string, policy *corev1.ContainerRestartPolicy) corev1.Container {
		return corev1.Container{Name: name, Image: "a", RestartPolicy: policy, Resources: corev1.ResourceRequirements{Limits: resources("cpu", cpu)}}
	}
	for i, change := range []func(*corev1.PodSpec){
		func(p *corev1.PodSpec) { p.Containers = append(p.Containers, container("b", "2", nil)) },
		func(p *corev1.PodSpec) {
			p.InitContainers = []corev1.Container{container("b", "4", nil), container("c", "2", nil)}
		},
		func(p *corev1.PodSpec) {
			p.InitContainers = []corev1.Container{container("b", "2", ptr.To(corev1.ContainerRestartPolicyAlways)), container("c", "3", nil)}
		},
		func(p *corev1.PodSpec) {
			p.Resources = &corev1.ResourceRequirements{Requests: resources("cpu", "6"), Limits: resources("cpu", "8")}
		},
	} {
		s.charge(fmt.Sprint("shape", i), asks("cpu", "1"), change)
		s.quotaUseNow()
	}
}

func quotaOtherResources(s *session) {
	s.addQuota("other", hard("ephemeral-storage", "2Gi", "requests.ephemeral-storage", "2Gi", "limits.ephemeral-storage", "3Gi", "hugepages-2Mi", "4Mi", "requests.hugepages-2Mi", "6Mi",
		"requests.example.com/gpu", "2", "limits.example.com/gpu", "1", "example.com/gpu", "1", "requests.kubernetes.io/thing", "1"))
	s.quotaUse()
	s.charge("bare")
	s.charge("some", asks("ephemeral-storage", "1Gi", "memory", "1Mi", "hugepages-2Mi", "4Mi", "example.com/gpu", "2"))
	s.charge("disk", asks("ephemeral-storage", "1500Mi"))
	s.charge("pages", asks("memory", "1Mi", "hugepages-2Mi", "2Mi"))
	s.charge("gpu", asks("example.com/gpu", "1"))
	s.quotaUse()
}

func quotaFinishedPods(s *session) {
	s.addQuota("pods", hard("pods", "9", "count/pods", "5", "cpu", "9"))
	s.settle()
	for _, name := range []string{"succeeded", "failed", "leaving", "stuck", "held"} {
		pod := unscheduled(name, asks("cpu", "1"))
		if pod.Spec.NodeName = s.absentNode(); name == "held" {
			pod.Spec.NodeName, pod.Finalizers = "", []string{"example.com/hold"}
		}
		must(s.pods().Create(s.ctx, pod, createOpts))
	}
	s.setStatus("succeeded", corev1.PodSucceeded, corev1.ConditionFalse)
	s.setStatus("failed", corev1.PodFailed, corev1.ConditionFalse)
	check(s.pods().Delete(s.ctx, "leaving", *metav1.NewDeleteOptions(300)))
	s.quotaUse()
	s.charge("sixth", asks("cpu", "1"))
	check(s.pods().Delete(s.ctx, "held", deleteOpts))
	s.quotaUse()
	check(s.pods().Delete(s.ctx, "stuck", *metav1.NewDeleteOptions(1)))
	time.Sleep(3 * time.Second)
	s.patchQuota("pods", `{"spec":{"hard":{"cpu":"8"}}}`) // a real controller notices only when it next counts
	s.quotaUse()
	must(s.pods().Patch(s.ctx, "held", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), patchOpts))
	s.quotaUse()
}

func quotaScopes(s *session) {
	for _, scope := range []corev1.ResourceQuotaScope{"BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"} {
		spec := hard("pods", map[bool]string{true: "1", false: "3"}[scope == "Terminating"], "count/secrets", "0")
		spec.Scopes = []corev1.ResourceQuotaScope{scope}
		s.addQuota(strings.ToLower(string(scope)), spec)
	}
	s.settle()
	s.charge("plain")
	s.charge("burstable", asks("cpu", "1"))
	s.charge("affine", func(p *corev1.PodSpec) {
		p.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 1, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: "zone", NamespaceSelector: &metav1.LabelSelector{}}},
		}}}
	})
	s.charge("fourth")
	s.answer("secret", errOf(s.client.CoreV1().Secrets(s.ns).Create(s.ctx, &corev1.Secret{ObjectMeta: named("a")}, createOpts)))
	s.quotaUse()
	for _, name := range []string{"plain", "burstable"} {
		s.answer("deadline for "+name, errOf(s.pods().Patch(s.ctx, name, types.MergePatchType, []byte(`{"spec":{"activeDeadlineSeconds":600}}`), patchOpts)))
	}
	s.charge("job", func(p *corev1.PodSpec) { p.ActiveDeadlineSeconds = ptr.To[int64](600) })
	s.quotaUse()
}

func quotaScopeSelector(s *session) {
	high, low := s.ns+"-high", s.ns+"-low"
	for _, name := range []string{high, low} {
		classes := s.client.SchedulingV1().PriorityClasses()
		must(classes.Create(s.ctx, &schedulingv1.PriorityClass{ObjectMeta: named(name)}, createOpts))
		s.t.Cleanup(func() { _ = classes.Delete(s.ctx, name, deleteOpts) })
	}
	selecting := func(name string, op corev1.ScopeSelectorOperator, values ...string) {
		spec := hard("pods", "2")
		spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{ScopeName: "PriorityClass", Operator: op, Values: values}}}
		if name == "both" {
			spec.Scopes = []corev1.ResourceQuotaScope{"NotBestEffort"}
		}
		s.addQuota(name, spec)
	}
	selecting("in", "In", high)
	selecting("not-in", "NotIn", high)
	selecting("exists", "Exists")
	selecting("absent", "DoesNotExist")
	selecting("both", "In", high, low)
	s.settle()
	class := func(name string) func(*corev1.PodSpec) { return func(p *corev1.PodSpec) { p.PriorityClassName = name } }
	s.charge("none")
	s.charge("high", class(high))
	s.charge("low", class(low), asks("cpu", "1"))
	s.charge("high-again", class(high))
	s.charge("none-again")
	s.quotaUse()
}

func quotaSeveral(s *session) {
	s.addQuota("a", hard("pods", "2"))
	s.addQuota("b", hard("cpu", "1"))
	s.settle()
	s.charge("first", asks("cpu", "600m"))
	s.charge("too-big", asks("cpu", "600m"))
	s.quotaUseNow()
	s.charge("second", asks("cpu", "100m"))
	s.charge("too-many", asks("cpu", "100m"))
	s.charge("unspecified")
	check(s.quotas().Delete(s.ctx, "a", deleteOpts))
	s.settle()
	s.charge("third", asks("cpu", "100m"))
	s.quotaUse()
}

func quotaLowered(s *session) {
	s.addQuota("q", hard("cpu", "4", "pods", "5"))
	s.settle()
	s.charge("a", asks("cpu", "2"))
	s.charge("b", asks("cpu", "1"))
	s.patchQuota("q", `{"spec":{"hard":{"cpu":"1"}}}`)
	s.quotaUse()
	s.charge("more", asks("cpu", "1m"))
	s.charge("free", asks("cpu", "0"))
	s.answer("relabel", errOf(s.pods().Patch(s.ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`), patchOpts)))
	s.patchQuota("q", `{"spec":{"hard":{"cpu":null,"secrets":"1"}}}`)
	s.quotaUse()
	s.charge("unlimited")
	s.patchQuota("q", `{"spec":{"hard":null}}`)
	s.quotaUse()
}

func quotaStatusUnknown(s *session) {
	s.addQuota("q", hard("pods", "5", "count/pods", "5", "secrets", "1"))
	s.patchQuota("q", `{"status":{"used":{"pods":null,"secrets":"1"}}}`, "status")
	s.quotaUse()
	s.charge("unknown")
	s.answer("secret", errOf(s.client.CoreV1().Secrets(s.ns).Create(s.ctx, &corev1.Secret{ObjectMeta: named("a")}, createOpts)))
	s.patchQuota("q", `{"spec":{"hard":{"pods":"6"}}}`)
	s.quotaUse()
	s.charge("known")
}
