package drain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/runners"
)

var (
	// ErrBlocked is wrapped by the error of a drain that waiting would not help.
	ErrBlocked = errors.New("blocked")
	// ErrTimeout is wrapped by the error of a drain that ran out of time. It is that of package runners.
	ErrTimeout = runners.ErrTimeout
	// ErrNotStarted is wrapped by the error of a node whose turn never came.
	ErrNotStarted = errors.New("not started")
)

// A Report says what a drain did to a node, or what it would do.
type Report struct {
	Node string
	// Cordoned is true if the drain cordoned the node, or took over the cordon of an interrupted run.
	Cordoned bool
	// Uncordoned is true if it then undid that cordon.
	Uncordoned bool
	// Duration is the time until the node was drained, or the drain gave up.
	Duration time.Duration
	// Pods has every pod that was seen on the node, in the order seen.
	Pods []PodReport
	// Volumes names those that have yet to detach, once the pods have gone.
	Volumes []string
	// Err is this node's error.
	Err error
}

// A PodReport says what became of one pod.
type PodReport struct {
	Namespace, Name string
	UID             types.UID
	// Verdict is the last that the pod got. If something else keeps it on the node, such
	// as a budget or a finalizer, Reason and Message are of that.
	Verdict
	Tier    int
	Outcome Outcome
	// Attempts counts the eviction calls.
	Attempts int
	// Err is why the last of them, or a lookup, failed, for as long as that matters.
	Err error
	// GoneAfter is the time from the start of the drain until the pod was seen to have gone.
	GoneAfter time.Duration
}

// An Outcome is where a pod stood when the report was made.
type Outcome string

// The outcomes. A drain succeeds when every pod is Evicted, Gone or Skipped.
const (
	Evicted     Outcome = "Evicted"     // the drain evicted it, and it has gone
	Gone        Outcome = "Gone"        // it went without this drain's doing
	Skipped     Outcome = "Skipped"     // it may stay
	Blocked     Outcome = "Blocked"     // the policy or the server forbids its eviction
	Waiting     Outcome = "Waiting"     // its eviction was not tried, or was refused for now
	Terminating Outcome = "Terminating" // it is on its way, but has not gone
)

// A Reason is why a pod got its verdict, or is still on the node. Your rules may give others.
type Reason string

// The reasons that rules give.
const (
	ReasonNoObjection  Reason = "NoObjection" // no rule had an opinion
	ReasonMirror       Reason = "Mirror"
	ReasonDaemonSet    Reason = "DaemonSet"
	ReasonFinished     Reason = "Finished"
	ReasonUnreplicated Reason = "Unreplicated"
	ReasonOwnerMissing Reason = "OwnerMissing"
	ReasonLookupFailed Reason = "LookupFailed" // a drain tries again if the failure is transient
	ReasonMinReplicas  Reason = "MinReplicas"
	ReasonKubeSystem   Reason = "KubeSystem"
	ReasonLocalStorage Reason = "LocalStorage"
	ReasonBudget       Reason = "Budget"
	ReasonAnnotation   Reason = "Annotation"
	ReasonLabel        Reason = "Label"
	ReasonUnselected   Reason = "Unselected"
	ReasonTolerates    Reason = "Tolerates"
	ReasonOverdue      Reason = "Overdue" // it is terminating, past its grace period
	ReasonDeleteAll    Reason = "DeleteAll"
	ReasonInvalid      Reason = "Invalid" // the rule or the facts make no sense
)

// The further reasons that a drain finds.
const (
	ReasonSeveralBudgets       Reason = "SeveralBudgets" // the server evicts no pod that has more than one
	ReasonTier                 Reason = "Tier"           // a lower tier has yet to go
	ReasonReturned             Reason = "Returned"       // it replaces an evicted pod, as its successor would
	ReasonNamespaceTerminating Reason = "NamespaceTerminating"
	ReasonAPIError             Reason = "APIError"
	ReasonStopping             Reason = "Stopping"
	ReasonFinalizer            Reason = "Finalizer"
)

func (d *drain) report() *Report {
	r := d.summary
	if r.Volumes = slices.Clone(r.Volumes); d.phase < releasing {
		r.Duration = d.elapsed()
	}
	r.Pods = slices.Grow(r.Pods, len(d.pods))
	for _, p := range d.pods {
		r.Pods = append(r.Pods, p.PodReport)
	}
	return &r
}

// A failure is why a drain ended, and what stood in its way.
type failure struct {
	text   string
	causes []error
}

func (f *failure) Error() string   { return f.text }
func (f *failure) Unwrap() []error { return f.causes }

// failure adds to err a line for each obstacle, and the errors behind them.
func (d *drain) failure(err error) error {
	var text strings.Builder
	causes, untried := []error{err}, 0
	fmt.Fprintf(&text, "drain %s: %v", d.summary.Node, err)
	for _, p := range d.present {
		if p.Outcome == Skipped {
			continue
		}
		if p.Outcome == Waiting && p.Action == Evict && p.Reason == p.verdict.Reason { // nothing holds it
			untried++
			continue
		}
		fmt.Fprintf(&text, "\n  %s/%s: %s", p.Namespace, p.Name, p.Message)
		for _, also := range p.Also {
			text.WriteString("; " + also.Message)
		}
		if p.Err != nil && (p.Outcome == Blocked || p.Reason == ReasonLookupFailed) {
			causes = append(causes, p.Err)
		}
	}
	if untried > 0 && !errors.Is(err, ErrBlocked) {
		fmt.Fprintf(&text, "\n  pods whose eviction was not yet tried: %d", untried)
	}
	for _, volume := range d.summary.Volumes {
		fmt.Fprintf(&text, "\n  volume %s: it is still attached", volume)
	}
	if !d.emptySince.IsZero() && len(d.summary.Volumes) == 0 {
		fmt.Fprintf(&text, "\n  the pods have gone, but the node was not seen to stay empty for %s", d.quiet)
	}
	return &failure{text.String(), causes}
}
