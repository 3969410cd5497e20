package drain

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

var (
	// ErrBlocked is wrapped by the error of a drain that waiting would not help.
	ErrBlocked = errors.New("blocked")
	// ErrTimeout is wrapped by the error of a drain that ran out of time.
	ErrTimeout = errors.New("timed out")
)

// A Report says what a drain did.
type Report struct {
	Node string
	// Cordoned is true if this drain cordoned the node, and false if it already was, or still is not.
	Cordoned bool
	Duration time.Duration
	// Pods has every pod that was seen on the node, in the order seen.
	Pods []PodReport
}

// A PodReport says what became of one pod.
type PodReport struct {
	Namespace, Name string
	UID             types.UID
	Outcome         Outcome
	// Reason and Message say why the pod is still on the node.
	Reason  Reason
	Message string
	// Attempts counts the eviction calls.
	Attempts int
	// GoneAfter is the time from the start of the drain until the pod was seen to have gone.
	GoneAfter time.Duration
}

// An Outcome is where a pod stood when the drain ended.
type Outcome string

// The outcomes. A drain succeeds when every pod is Evicted, Gone or Skipped.
const (
	Evicted     Outcome = "Evicted"     // the drain evicted it, and it has gone
	Gone        Outcome = "Gone"        // it went without the drain's doing
	Skipped     Outcome = "Skipped"     // it is meant to stay
	Blocked     Outcome = "Blocked"     // the policy or the server forbids its eviction for good
	Waiting     Outcome = "Waiting"     // its eviction was not tried, or was refused for now
	Terminating Outcome = "Terminating" // it is on its way, but has not gone
)

// A Reason is why a pod is still on the node.
type Reason string

// The reasons.
const (
	ReasonMirror       Reason = "Mirror"
	ReasonDaemonSet    Reason = "DaemonSet"
	ReasonUnreplicated Reason = "Unreplicated" // see Force
	ReasonEmptyDir     Reason = "EmptyDir"     // see DeleteEmptyDirData
	ReasonReturned     Reason = "Returned"     // it came after the cordon, and so would its successor
	ReasonBudget       Reason = "Budget"
	ReasonAPIError     Reason = "APIError"
	ReasonStopping     Reason = "Stopping"
	ReasonFinalizer    Reason = "Finalizer"
)

// obstacles lists the pods that keep the drain from ending, and why.
func (r *Report) obstacles() string {
	var text strings.Builder
	for _, pod := range r.Pods {
		if pod.Outcome != Skipped && pod.Reason != "" {
			fmt.Fprintf(&text, "\n  %s/%s: %s", pod.Namespace, pod.Name, pod.Message)
		}
	}
	return text.String()
}
