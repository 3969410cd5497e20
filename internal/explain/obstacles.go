package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/forecast"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

func nodeNames(verdicts []forecast.Verdict) string {
	return some(verdicts, func(v forecast.Verdict) string { return v.Node.Name })
}

// nodes names those that the stage rules out.
func (st stage) nodes() string {
	switch {
	case !st.last || len(st.out) == 1:
		return nodeNames(st.out)
	case st.first:
		return "every node"
	}
	return "every node left"
}

// wordStage says how an obstacle rules its nodes out, and what would clear it.
func (x *Explainer) wordStage(pod *corev1.Pod, st stage, repellers []*corev1.Pod) (reason, text, remedy string) {
	nodes, first := st.nodes(), st.out[0]
	switch st.obstacle {
	case forecast.Selector:
		return "NodeSelector", selectorOf(pod) + " rules out " + nodes, "add or label a node to match, or change what the pod asks for"
	case forecast.VolumeZone:
		zone := x.volumeZone(pod)
		if text = "its volume is in " + zone; st.last {
			text += ", where there is no node that suits it"
		}
		return "VolumeZone", text, "add a node in " + zone
	case forecast.NoVolume:
		return "NoVolume", "no volume for its claim can be found or made on " + nodes, "add a volume that matches the claim, or a node that its class allows"
	case forecast.Taint:
		var taints []string
		for _, v := range st.out {
			taints = append(taints, v.Taint.ToString())
		}
		slices.Sort(taints)
		return "Taint", "it does not tolerate " + words(slices.Compact(taints)) + " on " + nodes, "tolerate or remove the taint, or add a node without it"
	case forecast.TooSmall, forecast.Room:
		return x.wordRoom(pod, st)
	case forecast.Affinity:
		return "PodAffinity", "its pod affinity rules out " + nodes + ", for want of the pods that it must be near", "run the pods that it must be near, or loosen its affinity"
	case forecast.AntiAffinity:
		return "PodAntiAffinity", "anti-affinity with " + subjects(repellers) + " rules out " + nodes, "add a node away from those pods, or make the anti-affinity preferred"
	case forecast.Spread:
		var keys []string
		for _, c := range pod.Spec.TopologySpreadConstraints {
			if c.WhenUnsatisfiable != corev1.ScheduleAnyway {
				keys = append(keys, c.TopologyKey)
			}
		}
		return "TopologySpread", "its spread over " + words(keys) + " rules out " + nodes, "add a node to the emptiest domain, or loosen the constraint"
	case forecast.Ports:
		return "HostPort", x.wordPort(pod, st), "add a node, or free the port"
	case forecast.VolumeInUse:
		return "VolumeInUse", x.wordVolumeUse(pod, st), "remove the pods that hold the volumes"
	}
	return "Nominated", "the room on " + nodes + " is kept for a pod that has preempted others", "add a node like " + first.Node.Name
}

func selectorOf(pod *corev1.Pod) string {
	if names, pinned := fit.PinnedNodes(&pod.Spec); pinned && len(names) > 0 {
		return "its affinity for " + words(names)
	}
	if affinity := pod.Spec.Affinity; len(pod.Spec.NodeSelector) == 0 || affinity != nil && affinity.NodeAffinity != nil {
		return "its node affinity"
	}
	return "its node selector " + labels.Set(pod.Spec.NodeSelector).String()
}

func quantity(name corev1.ResourceName, amount int64) string {
	switch {
	case name == corev1.ResourceCPU:
		return resource.NewMilliQuantity(amount, resource.DecimalSI).String()
	case amount%1024 == 0:
		return resource.NewQuantity(amount, resource.BinarySI).String()
	}
	return resource.NewQuantity(amount, resource.DecimalSI).String()
}

// wordRoom tells of the node that comes closest to having what the first one lacks.
func (x *Explainer) wordRoom(pod *corev1.Pod, st stage) (reason, text, remedy string) {
	best, asked := st.out[0], fit.Requests(pod, nil)
	for _, v := range st.out {
		if v.Short == best.Short && v.Free > best.Free {
			best = v
		}
	}
	need, free := fmt.Sprintf("it needs %s %s", quantity(best.Short, forecast.Amount(&asked, best.Short)), best.Short), quantity(best.Short, best.Free)
	if best.Short == corev1.ResourcePods {
		need = "it needs a pod slot"
	}
	if st.obstacle == forecast.TooSmall {
		return "NodesTooSmall", fmt.Sprintf("%s, and is too large for %s (%s has %s in all)", need, st.nodes(), best.Node.Name, free), "add a larger node, or lower its requests"
	}
	holders, shares := x.occupants(best.Node), map[*corev1.Pod]int64{}
	for _, holder := range holders {
		requests := fit.Requests(holder, nil)
		shares[holder] = forecast.Amount(&requests, best.Short)
	}
	holders = slices.DeleteFunc(holders, func(p *corev1.Pod) bool { return shares[p] == 0 })
	slices.SortStableFunc(holders, func(a, b *corev1.Pod) int { return cmp.Compare(shares[b], shares[a]) })
	text = fmt.Sprintf("%s, and %s has %s free", need, best.Node.Name, free)
	if len(st.out) > 1 {
		text = fmt.Sprintf("%s, and room is short on %s: %s has %s free", need, st.nodes(), best.Node.Name, free)
	}
	if len(holders) > 0 {
		text += " beside " + subjects(holders)
	}
	return "NoRoom", text, "add a node, remove other pods, or lower its requests"
}

// occupants returns the pods that take room on a node.
func (x *Explainer) occupants(node *corev1.Node) []*corev1.Pod {
	return store.Sort(slices.DeleteFunc(x.pods.List(store.Query{Node: node.Name}), podstate.Finished))
}

func (x *Explainer) wordPort(pod *corev1.Pod, st stage) string {
	for _, holder := range x.occupants(st.out[0].Node) {
		for _, port := range fit.HostPorts(&pod.Spec) {
			if holder != pod && slices.ContainsFunc(fit.HostPorts(&holder.Spec), port.Conflicts) {
				return fmt.Sprintf("its host port %d is taken on %s, by %s%s", port.Port, st.nodes(), subjectOf(holder), plural(len(st.out), "", " and others"))
			}
		}
	}
	return "its host ports are taken on " + st.nodes()
}

func (x *Explainer) wordVolumeUse(pod *corev1.Pod, st stage) string {
	for key := range volumestate.ClaimsOf(pod) {
		if claim := x.storage.Claims.Get(key); claim != nil && slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
			if users := slices.DeleteFunc(x.usersOf(claim), func(p *corev1.Pod) bool { return p == pod }); len(users) > 0 {
				return "its " + subjectOf(claim) + " is for one pod only, and " + subjects(users) + " has it"
			}
		}
	}
	return "its volumes rule out " + st.nodes() + ": " + strings.TrimPrefix(st.out[0].Volumes, "node(s) ")
}
