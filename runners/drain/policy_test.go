package drain_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/runners/drain"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

type edit func(*drain.Facts)

// facts describes a running pod of a ReplicaSet, ten minutes old.
func facts(edits ...edit) drain.Facts {
	born := metav1.NewTime(noon.Add(-10 * time.Minute))
	f := drain.Facts{Now: noon, Pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a", CreationTimestamp: born},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &born},
	}}
	owned("apps/v1", "ReplicaSet")(&f)
	for _, edit := range edits {
		edit(&f)
	}
	return f
}

func owned(version, kind string) edit {
	return func(f *drain.Facts) {
		f.Pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: version, Kind: kind, Name: "owner", Controller: ptr.To(true)}}
	}
}

func annotated(key, value string) edit {
	return func(f *drain.Facts) { metav1.SetMetaDataAnnotation(&f.Pod.ObjectMeta, key, value) }
}

func mounting(source corev1.VolumeSource) edit {
	return func(f *drain.Facts) {
		f.Pod.Spec.Volumes = append(f.Pod.Spec.Volumes, corev1.Volume{Name: "v", VolumeSource: source})
	}
}

func overdueBy(d time.Duration) edit {
	return func(f *drain.Facts) { f.Pod.DeletionTimestamp = ptr.To(metav1.NewTime(noon.Add(-d))) }
}

func allowing(n int32) edit {
	return func(f *drain.Facts) {
		f.Budgets = append(f.Budgets, &policyv1.PodDisruptionBudget{Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: n}})
	}
}

func bare(f *drain.Facts)         { f.Pod.OwnerReferences = nil }
func succeeded(f *drain.Facts)    { f.Pod.Status.Phase = corev1.PodSucceeded }
func system(f *drain.Facts)       { f.Pod.Namespace = "kube-system" }
func orphaned(f *drain.Facts)     { f.OwnerMissing = true }
func lookupFailed(f *drain.Facts) { f.OwnerErr = errors.New("no answer") }
func tolerant(f *drain.Facts) {
	f.Pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

const safe = "cluster-autoscaler.kubernetes.io/safe-to-evict"

var (
	daemon   = owned("apps/v1", "DaemonSet")
	emptyDir = mounting(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	inMemory = mounting(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	hostPath = mounting(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}})
)

// brief is the action, and the reason if a rule gave one.
func brief(v drain.Verdict) string {
	if v.Reason == drain.ReasonNoObjection {
		return string(v.Action)
	}
	return string(v.Action) + " " + string(v.Reason)
}

func TestPresets(t *testing.T) {
	policies := [...]drain.Policy{drain.Kubectl(drain.KubectlFlags{}), drain.ClusterAutoscaler(drain.AutoscalerFlags{}), drain.Karpenter()}
	for name, row := range map[string]struct {
		facts drain.Facts
		want  [3]string
	}{
		"plain":                {facts(), [3]string{"Evict", "Evict", "Evict"}},
		"daemon":               {facts(daemon), [3]string{"Block DaemonSet", "Evict DaemonSet", "Evict"}},
		"tolerant daemon":      {facts(daemon, tolerant), [3]string{"Block DaemonSet", "Evict DaemonSet", "Skip Tolerates"}},
		"daemon opted out":     {facts(daemon, annotated("cluster-autoscaler.kubernetes.io/enable-ds-eviction", "false")), [3]string{"Block DaemonSet", "Skip DaemonSet", "Evict"}},
		"orphaned daemon":      {facts(daemon, orphaned), [3]string{"Block OwnerMissing", "Block OwnerMissing", "Evict"}},
		"daemon not looked up": {facts(daemon, lookupFailed), [3]string{"Block LookupFailed", "Block LookupFailed", "Evict"}},
		"orphaned replica":     {facts(orphaned, annotated(safe, "true")), [3]string{"Evict", "Block OwnerMissing", "Evict"}},
		"mirror":               {facts(bare, annotated(corev1.MirrorPodAnnotationKey, "")), [3]string{"Skip Mirror", "Skip Mirror", "Skip Mirror"}},
		"owned by a node":      {facts(owned("v1", "Node")), [3]string{"Evict", "Block Unreplicated", "Skip Mirror"}},
		"bare":                 {facts(bare), [3]string{"Block Unreplicated", "Block Unreplicated", "Evict"}},
		"emptyDir":             {facts(emptyDir), [3]string{"Block LocalStorage", "Block LocalStorage", "Evict"}},
		"emptyDir in memory":   {facts(inMemory), [3]string{"Block LocalStorage", "Evict", "Evict"}},
		"hostPath":             {facts(hostPath), [3]string{"Evict", "Block LocalStorage", "Evict"}},
		"safe hostPath":        {facts(hostPath, annotated(safe+"-local-volumes", "u,v")), [3]string{"Evict", "Evict", "Evict"}},
		"finished":             {facts(bare, emptyDir, succeeded, annotated(safe, "on-completion")), [3]string{"Evict Finished", "Evict Finished", "Skip Finished"}},
		"a minute overdue":     {facts(overdueBy(time.Minute)), [3]string{"Evict", "Evict", "Evict"}},
		"more overdue":         {facts(overdueBy(61 * time.Second)), [3]string{"Evict", "Skip Overdue", "Skip Overdue"}},
		"safe to evict":        {facts(bare, allowing(0), annotated(safe, "true")), [3]string{"Block Unreplicated", "Evict Annotation", "Evict"}},
		"not safe to evict":    {facts(annotated(safe, "false")), [3]string{"Evict", "Block Annotation", "Evict"}},
		"on completion":        {facts(bare, annotated(safe, "on-completion")), [3]string{"Block Unreplicated", "Wait Annotation", "Evict"}},
		"do not disrupt":       {facts(annotated("karpenter.sh/do-not-disrupt", "true")), [3]string{"Evict", "Evict", "Wait Annotation"}},
		"for an hour":          {facts(annotated("karpenter.sh/do-not-disrupt", "1h")), [3]string{"Evict", "Evict", "Wait Annotation"}},
		"for a minute":         {facts(annotated("karpenter.sh/do-not-disrupt", "1m")), [3]string{"Evict", "Evict", "Evict"}},
		"kube-system":          {facts(system), [3]string{"Evict", "Block KubeSystem", "Evict"}},
		"kube-system, guarded": {facts(system, allowing(1)), [3]string{"Evict", "Evict", "Evict"}},
		"kube-system, old":     {facts(system, func(f *drain.Facts) { f.Now = noon.Add(time.Hour) }), [3]string{"Evict", "Evict", "Evict"}},
		"spent budget":         {facts(allowing(0)), [3]string{"Evict", "Block Budget", "Evict"}},
		"budgets not listed":   {facts(func(f *drain.Facts) { f.BudgetsErr = errors.New("no") }), [3]string{"Evict", "Block LookupFailed", "Evict"}},
	} {
		before := row.facts.Pod.DeepCopy()
		for i, policy := range policies {
			require.Equal(t, row.want[i], brief(policy.Classify(row.facts)), "%s, under preset %d", name, i)
		}
		require.Equal(t, before, row.facts.Pod)
	}
}

func TestFlagsAndRules(t *testing.T) {
	replicas := func(n int32) edit { return func(f *drain.Facts) { f.Replicas = &n } }
	labelled := func(value string) edit {
		return func(f *drain.Facts) { f.Pod.Labels = map[string]string{"cluster.x-k8s.io/drain": value} }
	}
	two := drain.ClusterAutoscaler(drain.AutoscalerFlags{MinReplicaCount: 2})
	lax := drain.ClusterAutoscaler(drain.AutoscalerFlags{AllowSystemPods: true, AllowLocalStorage: true, AllowCustomControllers: true})
	api := drain.Default().With(drain.ClusterAPILabel())
	only := func(rule drain.Rule) drain.Policy { return drain.Policy{Rules: []drain.Rule{rule}} }
	saying := func(action drain.Action) drain.Policy {
		return only(drain.Rule{Name: "Mine", Decide: func(drain.Facts) drain.Verdict { return drain.Verdict{Action: action} }})
	}
	for i, row := range []struct {
		policy drain.Policy
		facts  drain.Facts
		want   string
	}{
		{drain.Default(), facts(daemon, emptyDir), "Skip DaemonSet"},
		{drain.Default(), facts(owned("example.com/v1", "DaemonSet")), "Evict"},
		{drain.Kubectl(drain.KubectlFlags{Force: true}), facts(daemon, orphaned), "Evict"},
		{drain.Kubectl(drain.KubectlFlags{Force: true}), facts(daemon, lookupFailed), "Block LookupFailed"},
		{drain.Kubectl(drain.KubectlFlags{PodSelector: labels.Nothing()}), facts(bare), "Skip Unselected"},
		{drain.Kubectl(drain.KubectlFlags{SkipWaitForDeleteTimeout: time.Second}), facts(overdueBy(1999 * time.Millisecond)), "Evict"},
		{drain.Kubectl(drain.KubectlFlags{SkipWaitForDeleteTimeout: time.Second}), facts(overdueBy(2 * time.Second)), "Skip Overdue"},
		{drain.Kubectl(drain.KubectlFlags{SkipWaitForDeleteTimeout: math.MaxInt64}), facts(overdueBy(time.Hour)), "Evict"},
		{two, facts(replicas(1)), "Block MinReplicas"},
		{two, facts(replicas(2)), "Evict"},
		{two, facts(replicas(1), owned("apps/v1", "StatefulSet")), "Evict"},
		{lax, facts(system, hostPath, owned("example.com/v1", "Widget")), "Evict"},
		{api, facts(bare, labelled("skip")), "Skip Label"},
		{api, facts(bare, labelled("wait-completed")), "Wait Label"},
		{api, facts(bare, labelled("wait-completed"), succeeded), "Evict Finished"},
		{drain.Default().With(drain.DeleteAll()), facts(daemon, emptyDir), "Evict DeleteAll"},
		{drain.Default().Without("EmptyDir"), facts(emptyDir), "Evict"},
		{drain.Default().Without("LocalStorage"), facts(), "Block Invalid"},
		{only(drain.KubeSystem(0)), facts(system, func(f *drain.Facts) { f.Now = noon.AddDate(1, 0, 0) }), "Block KubeSystem"},
		{saying(drain.Wait), facts(), "Wait Mine"},
		{saying("Explode"), facts(), "Block Invalid"},
		{only(drain.Rule{}), facts(), "Block Invalid"},
		{drain.Default(), drain.Facts{}, "Block Invalid"},
	} {
		require.Equal(t, row.want, brief(row.policy.Classify(row.facts)), "row %d", i)
	}
}

func TestClassifyGivesEveryBlockOnce(t *testing.T) {
	v := drain.ClusterAutoscaler(drain.AutoscalerFlags{MinReplicaCount: 1}).Classify(facts(lookupFailed, system, hostPath, allowing(0)))
	all := []string{brief(v)}
	for _, also := range v.Also {
		all = append(all, brief(also))
	}
	require.Equal(t, []string{"Block LookupFailed", "Block LocalStorage", "Block Budget"}, all)
}

func TestTiers(t *testing.T) {
	critical := func(f *drain.Facts) {
		f.Pod.Spec.PriorityClassName, f.Pod.Spec.Priority = "system-node-critical", ptr.To[int32](7)
	}
	for want, f := range []drain.Facts{facts(), facts(daemon), facts(critical), facts(critical, daemon)} {
		require.Equal(t, want, drain.Karpenter().Tier(f.Pod))
		require.Equal(t, want/2*7, drain.ByPriority(f.Pod))
	}
}
