package runners

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// The errors of runners wrap these.
var (
	// ErrTimeout is for a runner that ran out of time.
	ErrTimeout = errors.New("timed out")
	// ErrProgressDeadline is for a Deployment that has given up.
	ErrProgressDeadline = errors.New("the progress deadline was exceeded")
	// ErrFailed is for a Job, a bare pod or a hook that has failed.
	ErrFailed = errors.New("failed")
	// ErrDeleted is for a workload that was deleted during a wait for it.
	ErrDeleted = errors.New("deleted during the wait")
	// ErrTooManyRestarts comes in a [RestartError].
	ErrTooManyRestarts = errors.New("too many container restarts")
	// ErrLostPods comes in a [PodDiffError].
	ErrLostPods = errors.New("pods were lost")
	// ErrSurplusPods comes in a [PodDiffError].
	ErrSurplusPods = errors.New("there are surplus pods")
	// ErrNoProgress comes in a [StallError].
	ErrNoProgress = errors.New("no progress")
)

// A PodID tells a pod from another of the same name.
type PodID struct {
	Name string
	UID  types.UID
	Node string // empty if it has none
}

// String returns the name, the UID and any node.
func (p PodID) String() string {
	if p.Node == "" {
		return fmt.Sprintf("%s (%s)", p.Name, p.UID)
	}
	return fmt.Sprintf("%s (%s) on %s", p.Name, p.UID, p.Node)
}

func (p PodID) compare(other PodID) int {
	return cmp.Or(cmp.Compare(p.Name, other.Name), cmp.Compare(p.UID, other.UID))
}

// ContainerRestarts says how often one container restarted during a wait.
type ContainerRestarts struct {
	Pod       PodID
	Container string
	Restarts  int
}

// String returns the restarts as a phrase.
func (c ContainerRestarts) String() string {
	return fmt.Sprintf("%d × %s in %s", c.Restarts, c.Container, c.Pod)
}

// A RestartError ends a wait during which containers restarted more often than [WithMaxRestarts] allows.
type RestartError struct {
	Restarts, Limit int
	// Containers are those that restarted and whose pods are still there, by pod and name.
	Containers []ContainerRestarts
}

// Error names the containers that restarted.
func (e *RestartError) Error() string {
	return fmt.Sprintf("%v (%d, and WithMaxRestarts allows %d): %s", ErrTooManyRestarts, e.Restarts, e.Limit, firstFew(e.Containers))
}

// Unwrap returns [ErrTooManyRestarts].
func (e *RestartError) Unwrap() error { return ErrTooManyRestarts }

// A PodDiffError ends a wait during which more pods were lost, or surplus, than [WithPodTolerance] allows.
// Its lists are sorted by name and UID.
type PodDiffError struct {
	// Lost are the pods that have ended or been deleted since the wait began, and not by the workload's design.
	Lost []PodID
	// Added are the pods that the last poll saw and the one before did not.
	Added []PodID
	// Surplus is how many more pods there are than the workload asks for.
	Surplus int

	cause error
}

// Error names the pods that came and went.
func (e *PodDiffError) Error() string {
	return fmt.Sprintf("%v (%d lost, %d surplus; see WithPodTolerance): lost [%s], added [%s]", e.cause, len(e.Lost), e.Surplus, firstFew(e.Lost), firstFew(e.Added))
}

// Unwrap returns [ErrLostPods] or [ErrSurplusPods].
func (e *PodDiffError) Unwrap() error { return e.cause }

// A StallError ends a wait whose pods got no further for as long as [WithStallTimeout] allows.
type StallError struct {
	For    time.Duration
	Status StartupStatus

	obstacle string
}

// Error says how long the pods stood still, and why.
func (e *StallError) Error() string {
	return fmt.Sprintf("%v for %s (see WithStallTimeout): %s%s", ErrNoProgress, e.For.Round(time.Millisecond), e.Status, e.obstacle)
}

// Unwrap returns [ErrNoProgress].
func (e *StallError) Unwrap() error { return ErrNoProgress }
