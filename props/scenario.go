package props

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/sim"
)

// A Scenario is a cluster and what happens to it. It is plain data, and gives the same run each time.
//
// The scripts are set, the objects are added as by [sim.Cluster.Add], and the cluster settles.
// Then the code under test starts, and with it the changes and faults.
type Scenario struct {
	// Seed is the cluster's.
	Seed    uint64
	Objects []runtime.Object // nodes too
	Scripts []Script
	// Node is the node to drain. If empty, it is the one that then has the most pods.
	Node    string
	Changes []Change
	Faults  []Fault
}

// Never is the time after which something happens that does not.
const Never = time.Duration(1<<63 - 1)

// A Script says how some containers behave, as the behaviours of package kubeletsim
// with the same names do. A zero field leaves the default.
type Script struct {
	// Pods is one label, such as "app=web".
	Pods string
	// Container names one of any sort. If empty, the script reaches the ordinary ones.
	Container string

	StartsAfter  time.Duration
	ReadyAfter   time.Duration // or Never
	ExitsAfter   time.Duration
	ExitCode     int // with ExitsAfter
	Crashes      int
	Unpullable   bool
	PreStopTakes time.Duration
	StopsAfter   time.Duration // or Never, to ignore SIGTERM
}

// When is a moment of a run: the first at which all its fields hold. The zero value is just before the code starts.
type When struct {
	// After is the time since the code started.
	After time.Duration
	// Before picks a call of the code, which waits until the thing has happened. Its Caller and Times are not used.
	Before *sim.Calls
	// Vacated is one label, such as "app=web", that no pod on the scenario's node has any more.
	Vacated string
}

// A Change is something that another user does. Unlike a fault, it is part of what the code is asked to handle.
type Change struct {
	When When
	// Object is created, or replaces the one of its name. A pod whose nodeName is [ThisNode] is put on the scenario's node.
	Object runtime.Object
	// Delete has the object deleted instead.
	Delete bool
}

// ThisNode stands for the scenario's node in a [Change] or a [Fault].
const ThisNode = "this-node"

// AnyPod is a Target of a [Fault] that stands for a label that all pods have, even those that the code makes.
const AnyPod = "any-pod"

// A Fault is something that goes wrong.
type Fault struct {
	Kind FaultKind
	When When
	// For is how long the fault lasts, for the kinds that last. Zero is a minute.
	For time.Duration
	// Calls picks the calls of the code that a fault of calls or watches hits. Its Caller is not used.
	Calls sim.Calls
	// Delay is the latency, the lag, or the time until killed code starts again.
	Delay time.Duration
	// Target is a node's name or [ThisNode], one label of pods or [AnyPod], or a controller's name, as the kind needs.
	Target string
}

// A FaultKind is a way to go wrong.
type FaultKind string

// The faults of calls and watches, which last, and take Calls.
const (
	Throttled    FaultKind = "Throttled"   // 429
	ServerError  FaultKind = "ServerError" // 500
	Timeout      FaultKind = "Timeout"     // 504
	Conflict     FaultKind = "Conflict"    // 409
	LostReply    FaultKind = "LostReply"   // a write is applied, and the caller gets an error
	Latency      FaultKind = "Latency"     // takes Delay
	StaleReads   FaultKind = "StaleReads"  // takes Delay
	WatchLags    FaultKind = "WatchLags"   // takes Delay
	WatchDrops   FaultKind = "WatchDrops"
	WatchExpires FaultKind = "WatchExpires"
	Killed       FaultKind = "Killed" // the code is killed before the call, and starts again after Delay
)

// The faults of the cluster, which take a Target.
const (
	NodeLost         FaultKind = "NodeLost"         // the machine and its Node are removed
	KubeletDown      FaultKind = "KubeletDown"      // lasts; For may be Never
	PodCrashes       FaultKind = "PodCrashes"       // one pod with the label, on the scenario's node if any is
	PodDeleted       FaultKind = "PodDeleted"       // likewise
	ControllerPaused FaultKind = "ControllerPaused" // lasts
)
