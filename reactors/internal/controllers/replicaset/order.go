package replicaset

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// A standing is what a pod itself brings to the order of a scale-down.
type standing struct {
	uid                       types.UID
	progress                  int // how far it has got: assigned to a node, then by phase, then Ready
	cost                      int64
	readySince, created       moment
	restarts, sidecarRestarts int32 // the most of any one container
}

func standingOf(pod *corev1.Pod) standing {
	s := standing{uid: pod.UID, readySince: never, created: momentOf(pod.CreationTimestamp)}
	if pod.Spec.NodeName != "" {
		s.progress += 6
	}
	switch pod.Status.Phase {
	case corev1.PodUnknown:
		s.progress += 2
	case corev1.PodRunning:
		s.progress += 4
	}
	if podstate.Ready(pod) {
		s.progress++
		s.readySince = momentOf(podstate.Condition(pod, corev1.PodReady).LastTransitionTime)
	}
	if text, ok := pod.Annotations[corev1.PodDeletionCost]; ok {
		s.cost, _ = strconv.ParseInt(text, 10, 32)
	}
	for i := range pod.Status.ContainerStatuses {
		s.restarts = max(s.restarts, pod.Status.ContainerStatuses[i].RestartCount)
	}
	for i := range pod.Status.InitContainerStatuses {
		if status := &pod.Status.InitContainerStatuses[i]; status.RestartCount > s.sidecarRestarts && podstate.HasSidecar(pod, status.Name) {
			s.sidecarRestarts = status.RestartCount
		}
	}
	return s
}

// goesBefore reports whether a scale-down at the moment now removes a before b.
func goesBefore(a, b *candidate, now moment) bool {
	if order := cmp.Or(cmp.Compare(a.progress, b.progress), cmp.Compare(a.cost, b.cost), cmp.Compare(b.crowd, a.crowd)); order != 0 {
		return order < 0
	}
	// Times that differ decide, but where their ages are alike they leave it to chance, which UIDs stand for.
	younger := func(x, y moment) bool {
		return cmp.Or(cmp.Compare(x.magnitude(now), y.magnitude(now)), cmp.Compare(a.uid, b.uid)) < 0
	}
	if a.readySince != b.readySince {
		return younger(a.readySince, b.readySince)
	}
	if order := cmp.Or(cmp.Compare(b.restarts, a.restarts), cmp.Compare(b.sidecarRestarts, a.sidecarRestarts)); order != 0 {
		return order < 0
	}
	return younger(a.created, b.created)
}

// A moment is a time in nanoseconds since 1970.
type moment int64

// never is the moment of a time that is not set.
const never moment = math.MinInt64

func momentOf(t metav1.Time) moment {
	if t.IsZero() {
		return never
	}
	return moment(t.UnixNano())
}

// magnitude returns how many binary digits the age of m has. It is least for never.
func (m moment) magnitude(now moment) int {
	switch {
	case m == never:
		return -1
	case m >= now:
		return 0
	}
	return bits.Len64(uint64(now - m))
}

// nextMagnitude returns the first moment after now at which the magnitude of m is another.
func (m moment) nextMagnitude(now moment) moment {
	if digits := m.magnitude(now); digits >= 0 && digits < 62 && m+1<<digits > now {
		return m + 1<<digits
	}
	return math.MaxInt64
}
