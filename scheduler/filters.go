package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A verdict is what the filters say of one node. Its zero value accepts.
type verdict struct {
	reason string // for resources and volumes, one to a line
	cause  cause
	// resolvable is true if the pod might fit were other pods to leave.
	resolvable bool
}

// A cause is a set of kinds of filter. They differ in what could change their verdict.
type cause uint8

const (
	byNode cause = 1 << iota
	byPorts
	byResources
	byVolumes
	bySpread
	byAffinity
	byUser
	byError // no filter: the pod waits out a back-off
)

func (v verdict) fits() bool { return v.cause == 0 }

func reject(by cause, reason string) verdict { return verdict{reason: reason, cause: by} }

func crowded(by cause, reason string) verdict {
	return verdict{reason: reason, cause: by, resolvable: true}
}

// filters run in kube-scheduler's order, since the first to reject gives the reason.
var filters = [...]func(*attempt, *nodeInfo) verdict{
	nodeSuits, nodePorts, nodeResourcesFit, volumesFit, podTopologySpread, interPodAffinity, userFilters,
}

func (a *attempt) runFilters(n *nodeInfo) verdict {
	for _, f := range &filters {
		if v := f(a, n); !v.fits() {
			return v
		}
	}
	return verdict{}
}

// filter leaves room for the pods of no lower priority that are nominated to the node.
// They may yet go elsewhere, so the pod must also fit without them.
func (a *attempt) filter(n *nodeInfo) verdict {
	var ahead []*podInfo
	for _, p := range a.nominees[n.name] {
		if p != a.pod && p.shape.priority >= a.shape.priority {
			ahead = append(ahead, p)
		}
	}
	if len(ahead) > 0 {
		a.cluster.try(n, +1, ahead...)
		v := a.runFilters(n)
		if a.cluster.try(n, -1, ahead...); !v.fits() {
			return v
		}
	}
	return a.runFilters(n)
}

func (a *attempt) suitability(n *nodeInfo) *suitability {
	if a.plan.pool != nil {
		return &a.plan.pool.seats[n.slot].suitability
	}
	s := a.plan.needs.judge(n.object)
	return &s
}

func nodeSuits(a *attempt, n *nodeInfo) verdict { return a.suitability(n).verdict }

func nodePorts(a *attempt, n *nodeInfo) verdict {
	for _, port := range a.shape.ports {
		if slices.ContainsFunc(n.pods, func(p *podInfo) bool { return slices.ContainsFunc(p.shape.ports, port.Conflicts) }) {
			return crowded(byPorts, "node(s) didn't have free ports for the requested pod ports")
		}
	}
	return verdict{}
}

func nodeResourcesFit(a *attempt, n *nodeInfo) verdict {
	asked, used, allocatable := &a.shape.requests, &n.used.requests, &n.allocatable
	reasons, resolvable := "", true
	lacks := func(asked, used, allocatable int64) bool {
		resolvable = resolvable && (asked <= 0 || asked <= allocatable)
		return asked > 0 && asked > allocatable-used
	}
	if used.Pods >= allocatable.Pods {
		reasons = "Too many pods\n"
	}
	if lacks(asked.MilliCPU, used.MilliCPU, allocatable.MilliCPU) {
		reasons += "Insufficient cpu\n"
	}
	if lacks(asked.MemoryBytes, used.MemoryBytes, allocatable.MemoryBytes) {
		reasons += "Insufficient memory\n"
	}
	if lacks(asked.EphemeralBytes, used.EphemeralBytes, allocatable.EphemeralBytes) {
		reasons += "Insufficient " + string(corev1.ResourceEphemeralStorage) + "\n"
	}
	if len(asked.Extended) > 0 { // starting a loop over a map is not free
		for name, amount := range asked.Extended {
			if lacks(amount, used.Extended[name], allocatable.Extended[name]) {
				reasons += "Insufficient " + string(name) + "\n"
			}
		}
	}
	if reasons == "" {
		return verdict{}
	}
	return verdict{reason: reasons, cause: byResources, resolvable: resolvable}
}
