package props

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// The reference drain finds out whether a node can be emptied by trying, on the cluster that the drain has left.
const (
	referenceActor = "reference"
	referencePoll  = 5 * time.Second
)

// remaining returns the pods that any drain might be waiting for. It needs the lock.
func (j *drainJudge) remaining() []*corev1.Pod {
	return slices.DeleteFunc(j.podsOnNode(), func(pod *corev1.Pod) bool {
		r := j.residents[pod.UID]
		return pod.DeletionTimestamp == nil && (isExempt(pod) || r.pinned || r.came > 0 && j.toleratesClosing(pod))
	})
}

// evict needs the lock.
func (j *drainJudge) evict(pod *corev1.Pod, dryRun ...string) bool {
	_, err := j.engine.API.Handle(&engine.Request{
		Cause:    trace.Cause{Actor: referenceActor, Verb: trace.Create, Subresource: "eviction", Simulated: true},
		Resource: kinds.For[*corev1.Pod](), Namespace: pod.Namespace, Name: pod.Name, Write: metav1.PatchOptions{DryRun: dryRun},
		Object: &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}},
	})
	return err == nil
}

// neglected says why a drain that waits could be evicting or returning instead, if it could. It takes the lock.
func (j *drainJudge) neglected() (why string) {
	j.read(func() {
		pods, node := j.remaining(), j.storedNode()
		if len(pods) == 0 && (node == nil || len(node.Status.VolumesAttached) == 0) {
			why = "no pod was left that had to go"
		}
		if slices.ContainsFunc(pods, j.isRefusable) {
			return
		}
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && j.evict(pod, metav1.DryRunAll) }); i >= 0 {
			why = "it could have evicted " + store.KeyOf(pods[i]).String() + ", and then emptied the node"
		}
	})
	return why
}

// canEmpty ends the faults, cordons the node, and evicts until it is empty or nothing changes any more. It takes the lock.
func (j *drainJudge) canEmpty() (empty bool) {
	if slices.ContainsFunc(j.player.faultsThatHit(), Fault.refusesForGood) {
		return false
	}
	time.Sleep(time.Millisecond) // keeps what follows out of the failure's timeline
	j.player.endFaults()
	_ = j.request(trace.Patch, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: j.node}}, []byte(`{"spec":{"unschedulable":true}}`))
	for began := time.Now(); ; time.Sleep(referencePoll) {
		var quiet time.Time
		j.read(func() {
			pods := j.remaining()
			for _, pod := range pods {
				if pod.DeletionTimestamp == nil {
					j.evict(pod)
				}
			}
			empty, quiet = len(pods) == 0, j.quietFrom()
		})
		if empty || time.Since(quiet) > j.patience && time.Since(began) > referencePoll || time.Since(began) > longestDrain*j.patience {
			return empty
		}
	}
}
