// Package forecast holds what the scheduler and the kubelets can tell of a pod without acting on it,
// and how long the controllers wait.
package forecast

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/fit"
	"github.com/fakecluster/fakecluster/internal/store"
)

// A Scheduler says where pods could go. Of a pod that has a node, it says where a replacement could.
type Scheduler interface {
	// Turn reports whether it knows the pod, which the other methods require.
	Turn(pod *store.Entry) (turn Turn, known bool)
	Placement(pod *store.Entry) Placement
	// Seats says, of the pod and those that wait in line with it, which would
	// get a node if some pods were gone and one node, or "", were closed.
	Seats(pod *store.Entry, gone []*store.Entry, closed string) map[*store.Entry]bool
}

// Kubelets say what will become of pods and nodes.
type Kubelets interface {
	// Life is that of the pod as it stands or, afresh, of a new one like it.
	Life(pod *store.Entry, afresh bool) Life
	// Boot returns when a kubelet that is down starts, and Relief when a node's pressure ends. They are zero for never.
	Boot(node string) time.Time
	Relief(node string) time.Time
}

// An Obstacle is a set of the things that keep a pod off a node.
type Obstacle uint16

// The obstacles, from those that are the pod's own choice to those that come and go.
const (
	Selector Obstacle = 1 << iota
	VolumeZone
	NoVolume
	Taint // other than those that stand for the node's state
	TooSmall
	Affinity
	AntiAffinity
	Spread
	Ports
	VolumeInUse
	Room
	Nominee
	Cordon
	Condition // a taint that stands for one
)

// A Verdict is all that keeps a pod off one node.
type Verdict struct {
	Node      *corev1.Node
	Obstacles Obstacle
	Taint     *corev1.Taint       // the first that is a Taint
	Short     corev1.ResourceName // for TooSmall and Room
	Free      int64               // of that resource; for TooSmall, were the node empty
	Volumes   string              // the scheduler's words for VolumeInUse
}

// A Placement is what the scheduler would make of a pod now.
type Placement struct {
	Veto      string    // why no node can do, in the scheduler's words
	Verdicts  []Verdict // by name of node
	Repellers []*corev1.Pod
}

// A Turn is how far the scheduler has got with a waiting pod.
type Turn struct {
	Binding bool   // it has chosen a node
	Refusal string // what a user's filter or an error last did to the pod
	// Likeness is the same for pods that get the same Placement.
	Likeness string
}

// Amount returns one resource of r, in the scheduler's units.
func Amount(r *fit.Resources, name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return r.MilliCPU
	case corev1.ResourceMemory:
		return r.MemoryBytes
	case corev1.ResourceEphemeralStorage:
		return r.EphemeralBytes
	case corev1.ResourcePods:
		return r.Pods
	}
	return r.Extended[name]
}

// A Hitch is what keeps a pod from being Ready on its node.
type Hitch uint8

// The hitches. The first few pass, and those from Unmountable on do not.
const (
	Starting Hitch = iota
	Initializing
	Warming
	BackingOff

	Unmountable
	Unconfigured
	Unpullable
	NeverStarts
	NeverExits
	KeepsExiting
	FailsStartup
	FailsLiveness
	NeverReady
)

// A Life is what a kubelet will do with a pod whose claims are in place.
type Life struct {
	Hitch     Hitch
	Container string // that has it, such as "init container setup"
	Detail    string // what is missing, the image, or how the container exits

	ReadyIn time.Duration // if the hitch passes
	Ends    bool          // it stops or finishes
	EndsIn  time.Duration
	StopsIn time.Duration // were it deleted now
}

// Stuck reports whether the hitch is for good.
func (l Life) Stuck() bool { return l.Hitch >= Unmountable }
