package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
)

// A verdict is what the filters say of one node. Its zero value accepts.
type verdict struct {
	reasons []string
	// roomWouldHelp is true if the pod would fit were other pods to leave.
	roomWouldHelp bool
}

func (v verdict) fits() bool { return len(v.reasons) == 0 }

func reject(reason string) verdict { return verdict{reasons: []string{reason}} }

// filters run in kube-scheduler's order, since the first to reject gives the reason.
var filters = [...]func(*shape, *nodeInfo) verdict{nodeUnschedulable, taintToleration, nodeAffinity, nodeResourcesFit}

func filter(pod *shape, node *nodeInfo) verdict {
	for _, f := range filters {
		if v := f(pod, node); !v.fits() {
			return v
		}
	}
	return verdict{}
}

func nodeUnschedulable(pod *shape, node *nodeInfo) verdict {
	if node.object.Spec.Unschedulable && !fit.Tolerates(pod.tolerations, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return reject("node(s) were unschedulable")
	}
	return verdict{}
}

func taintToleration(pod *shape, node *nodeInfo) verdict {
	taints := node.object.Spec.Taints
	if fit.Untolerated(taints, pod.tolerations, corev1.TaintEffectNoSchedule)+fit.Untolerated(taints, pod.tolerations, corev1.TaintEffectNoExecute) > 0 {
		return reject("node(s) had untolerated taint(s)")
	}
	return verdict{}
}

func nodeAffinity(pod *shape, node *nodeInfo) verdict {
	if matches, _ := pod.required.Match(node.object); !matches { // a term that does not parse matches nothing
		return reject("node(s) didn't match Pod's node affinity/selector")
	}
	return verdict{}
}

func nodeResourcesFit(pod *shape, node *nodeInfo) verdict {
	v := verdict{roomWouldHelp: true}
	asked, used, allocatable := &pod.requests, &node.used.requests, &node.allocatable
	if used.Pods >= allocatable.Pods {
		v.reasons = append(v.reasons, "Too many pods")
	}
	check := func(name corev1.ResourceName, asked, used, allocatable int64) {
		if asked > 0 && asked > allocatable-used {
			v.reasons = append(v.reasons, "Insufficient "+string(name))
			v.roomWouldHelp = v.roomWouldHelp && asked <= allocatable
		}
	}
	check(corev1.ResourceCPU, asked.MilliCPU, used.MilliCPU, allocatable.MilliCPU)
	check(corev1.ResourceMemory, asked.MemoryBytes, used.MemoryBytes, allocatable.MemoryBytes)
	check(corev1.ResourceEphemeralStorage, asked.EphemeralBytes, used.EphemeralBytes, allocatable.EphemeralBytes)
	if len(asked.Extended) == 0 {
		return v // starting a loop over a map is not free
	}
	for name, amount := range asked.Extended {
		check(name, amount, used.Extended[name], allocatable.Extended[name])
	}
	return v
}
