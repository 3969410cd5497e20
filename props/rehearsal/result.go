package rehearsal

import (
	"time"

	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A Result is what a rehearsal found. Its times are virtual, and its slices are never nil unless
// their JSON is optional. Objects are named as [sim.Cluster.Explain] takes them: "shop/deployment/web".
// A step of a chain names at most ten objects that are alike.
type Result struct {
	Seed uint64 `json:"seed"`
	// Verdict is Blocked if any node's is, else TimedOut if any node's is, else Drained.
	Verdict Verdict `json:"verdict"`
	// DurationSeconds runs from the first cordon until the last node is done with, its downtime included.
	DurationSeconds float64 `json:"durationSeconds"`
	// Nodes are in the order given.
	Nodes []Node `json:"nodes"`
	// SpareNodes are those of [WithSurge].
	SpareNodes []string `json:"spareNodes,omitempty"`
	// Stranded are the pods that have no node in the end, except those that had none at the start.
	Stranded []StrandedPod `json:"stranded"`
	// Workloads are all that have or want pods, by name. Jobs are left out, as are DaemonSets and
	// static pods, which come and go with their nodes.
	Workloads []Workload `json:"workloads"`
	// InterruptedJobs lost a pod that had yet to finish.
	InterruptedJobs []string `json:"interruptedJobs"`
}

// A Verdict is how a drain ended.
type Verdict string

// The verdicts.
const (
	Drained  Verdict = "Drained"
	Blocked  Verdict = "Blocked"  // waiting will not help
	TimedOut Verdict = "TimedOut" // waiting longer might
)

// A Node says how the drain of one node went.
type Node struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// StartSeconds is when its turn came, from the start of the rehearsal.
	StartSeconds float64 `json:"startSeconds"`
	// DurationSeconds is the time until it was drained, timed out, or was certain never to drain.
	DurationSeconds float64 `json:"durationSeconds"`
	// ReplacedBy names the node that took its place.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// Pods has every pod that was seen on the node.
	Pods []Pod `json:"pods"`
	// Blockers are what kept it from draining, as things stood when its drain ended.
	Blockers []Blocker `json:"blockers"`
}

// A Pod says what a drain did about one pod.
type Pod struct {
	Object  string        `json:"object"`
	Outcome drain.Outcome `json:"outcome"`
	Reason  drain.Reason  `json:"reason"`
}

// A Blocker is a pod, or a volume that stays attached, that keeps a node from draining.
type Blocker struct {
	Object string `json:"object"`
	// Workload is the one that the pod belongs to.
	Workload string `json:"workload,omitempty"`
	// Chains has at least one chain. Where the policy objects, its last step has the [drain.Reason].
	Chains []sim.Chain `json:"chains"`
}

// A StrandedPod is a pod that was left without a place.
type StrandedPod struct {
	Object   string      `json:"object"`
	Workload string      `json:"workload"`
	Chains   []sim.Chain `json:"chains"`
}

// A Workload is the availability of the pods of one topmost controller, or of a pod that has none.
// A pod counts as Ready until it is evicted, as it does for a budget.
type Workload struct {
	Object      string `json:"object"`
	Desired     int    `json:"desired"`
	ReadyBefore int    `json:"readyBefore"`
	LowestReady int    `json:"lowestReady"`
	ReadyAfter  int    `json:"readyAfter"`
	// DisruptedPods counts its pods that were evicted, preempted or deleted.
	DisruptedPods int `json:"disruptedPods"`
	// UnhealthyBefore is true if it had fewer Ready pods than it wants from the start.
	UnhealthyBefore bool `json:"unhealthyBefore"`
	// Outage is true if it had a Ready pod at the start, was disrupted, and at some time had none.
	Outage bool `json:"outage"`
	// DownSeconds is how long its outages lasted. If ReadyAfter is zero, the last goes on beyond that.
	DownSeconds float64 `json:"downSeconds"`
	// Unmanaged is true if nothing here replaces its pods: it has no controller, or one that is not loaded or not simulated.
	Unmanaged bool `json:"unmanaged"`
	// Chains say why it ends with fewer Ready pods than it had, unless it is unmanaged or has stranded pods.
	Chains []sim.Chain `json:"chains,omitempty"`
}

// Outages returns the workloads that had an outage.
func (r *Result) Outages() (down []Workload) {
	for _, w := range r.Workloads {
		if w.Outage {
			down = append(down, w)
		}
	}
	return down
}

// Undrained returns the nodes that were blocked or timed out.
func (r *Result) Undrained() (nodes []Node) {
	for _, n := range r.Nodes {
		if n.Verdict != Drained {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
