package conformance

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

var spreadScenarios = []scenario{
	placing("spread-skew", func(s *site) {
		s.zones("east", "east", "west", "north")
		s.putWeb("a", "b", "c")
		for skew := range int32(3) {
			s.try(fmt.Sprint("skew ", skew+1), spreadOver(byZone, skew+1))
		}
		s.try("a pod that does not count itself", spreadOver(byZone, 1), isApp("other"))
		s.put("d", needs("cpu", "4"))
		s.try("the emptiest zone is full", spreadOver(byZone, 1), needs("cpu", "1"))
	}),
	placing("spread-missing-label", func(s *site) {
		s.zones("east", "west", "")
		s.putWeb("a", "b")
		s.try("a node in no zone", spreadOver(byZone, 1))
		s.try("a label that no node has", spreadOver("rack", 1))
		s.try("nor is it an empty host", spreadOver(byZone, 5), spreadOver(byHost, 1))
		s.host("d", hostLabel(byZone, ""))
		s.try("an empty value is a zone", spreadOver(byZone, 1))
	}),
	placing("spread-min-domains", func(s *site) {
		atLeast := func(n int32) spreadEdit { return func(c *corev1.TopologySpreadConstraint) { c.MinDomains = &n } }
		s.zones("east", "west")
		s.putWeb("a", "b", "b")
		s.try("enough", spreadOver(byZone, 1, atLeast(2)))
		s.try("too few", spreadOver(byZone, 1, atLeast(3)))
		s.try("too few, with more skew", spreadOver(byZone, 2, atLeast(3)))
		s.try("too few that it may use", spreadOver(byZone, 1, atLeast(2)), amongRoles("a"))
	}),
	placing("spread-node-affinity-policy", func(s *site) {
		ignore := func(c *corev1.TopologySpreadConstraint) {
			c.NodeAffinityPolicy = ptr.To(corev1.NodeInclusionPolicyIgnore)
		}
		s.zones("east", "west", "north", "east")
		s.putWeb("a", "b", "d")
		s.try("honoured", spreadOver(byZone, 1), amongRoles("a", "b"))
		s.try("ignored", spreadOver(byZone, 1, ignore), amongRoles("a", "b"))
		s.try("a selector, honoured", spreadOver(byZone, 1), selecting(byZone, "east"))
		s.try("a name, honoured", spreadOver(byZone, 1), onlyOn(nodeNamed(s.hostName("a"))))
		s.try("a name, ignored", spreadOver(byZone, 1, ignore), onlyOn(nodeNamed(s.hostName("a"))))
	}),
	placing("spread-taints-policy", func(s *site) {
		honor := func(c *corev1.TopologySpreadConstraint) { c.NodeTaintsPolicy = ptr.To(corev1.NodeInclusionPolicyHonor) }
		s.zones("east", "west")
		s.host("c", hostLabel(byZone, "north"), hostTaint("k", "", corev1.TaintEffectNoSchedule))
		s.host("d", hostLabel(byZone, "south"), hostCordon)
		s.putWeb("a", "b")
		s.try("ignored", spreadOver(byZone, 1))
		s.try("honoured", spreadOver(byZone, 1, honor))
		s.try("honoured and tolerated", spreadOver(byZone, 1, honor), bearingKey("k"))
	}),
	placing("spread-selectors", func(s *site) {
		perVersion := func(c *corev1.TopologySpreadConstraint) { c.MatchLabelKeys = []string{"version"} }
		s.zones("", "", "")
		s.put("a", isApp("web"), podLabel("version", "1"))
		s.put("b", isApp("web"), podLabel("version", "2"))
		s.put("c", isApp("web"), livingIn(s.otherNamespace("red")))
		s.try("its own namespace", spreadOver(byHost, 1))
		s.try("its own version", spreadOver(byHost, 1, perVersion), podLabel("version", "2"))
		s.try("without a version", spreadOver(byHost, 1, perVersion))
		s.try("no selector", spreadOver(byHost, 1, func(c *corev1.TopologySpreadConstraint) { c.LabelSelector = nil }))
		s.try("an empty selector", spreadOver(byHost, 1, func(c *corev1.TopologySpreadConstraint) { c.LabelSelector = &metav1.LabelSelector{} }))
	}),
	placing("spread-several-constraints", func(s *site) {
		s.zones("east", "east", "west", "west")
		s.putWeb("a", "b", "c")
		s.try("both", spreadOver(byZone, 1), spreadOver(byHost, 1))
		s.putWeb("c", "c")
		s.try("at odds", spreadOver(byZone, 1), spreadOver(byHost, 1))
		s.try("one gives way", spreadOver(byZone, 1), spreadOver(byHost, 1, scheduleAnyway))
	}),
	placing("spread-terminating-pods", func(s *site) {
		s.keepFromKWOK("a")
		s.zones("", "", "")
		s.putTerminating("a", isApp("web"))
		s.putWeb("b")
		s.try("they do not count", spreadOver(byHost, 1))
	}),
	placing("spread-anyway", func(s *site) {
		s.zones("east", "west", "north", "")
		s.putWeb("a", "b", "b", "c", "c", "c", "c")
		s.weigh("skew 1", "b", spreadOver(byZone, 1, scheduleAnyway))
		s.weigh("skew 5", "b", spreadOver(byZone, 5, scheduleAnyway))
		s.weigh("a node in no zone", "d", spreadOver(byZone, 1, scheduleAnyway))
		s.choose("as a last resort", spreadOver(byZone, 1, scheduleAnyway), amongRoles("d"))
	}),
	placing("spread-default-service", func(s *site) {
		s.zones("east", "west")
		s.putWeb("b", "b")
		s.weigh("no Service", "b", isApp("web"))
		must(s.client.CoreV1().Services(s.ns).Create(s.ctx, &corev1.Service{
			ObjectMeta: named("web"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: app("web")},
		}, createOpts))
		s.stale = true
		s.weigh("selected", "b", isApp("web"))
		s.weigh("not selected", "b", isApp("other"))
		s.weigh("a constraint of its own", "b", spreadOver(byHost, 9))
	}),
	placing("spread-default-replicaset", func(s *site) {
		s.host("a", hostRoom("cpu", "64", "memory", "128Gi"))
		s.host("b", hostRoom("cpu", "8", "memory", "16Gi"))
		s.host("c")
		set := newReplicaSet("web", 0)
		asks("cpu", "500m", "memory", "1Gi")(&set.Spec.Template.Spec)
		must(s.replicaSets().Create(s.ctx, set, createOpts))
		s.catchUp()
		for n := 1; n <= 6; n++ {
			must(s.replicaSets().Patch(s.ctx, "web", types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, n), patchOpts))
			var roles []string
			s.await("a replica", func() bool {
				roles = nil
				for _, pod := range must(s.pods().List(s.ctx, ofApp("web"))).Items {
					roles = append(roles, strings.TrimPrefix(pod.Spec.NodeName, s.ns+"-"))
				}
				return len(roles) == n && !slices.Contains(roles, "")
			})
			slices.Sort(roles)
			s.notef("%d replicas: %v", n, roles)
		}
		check(s.replicaSets().Delete(s.ctx, "web", deleteOpts))
	}),
}

func (s *site) putWeb(roles ...string) {
	for _, role := range roles {
		s.put(role, isApp("web"), needs("cpu", "0", "memory", "0")) // an explicit zero leaves the node's score as it is
	}
}
