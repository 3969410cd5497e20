package runners

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A monitor compares one poll's pods with the last's, for what should end a wait early.
type monitor struct {
	*operation
	// fresh is true if the operation made the pods, so that restarts before the first poll count too.
	fresh bool

	last  *goal
	alive map[podIdentity]PodID
	lost  []PodID
	// vacated holds, by node, the pods of a DaemonSet that went and have no successor yet.
	vacated map[string]PodID

	restarts   int
	containers map[containerIdentity]restartCount
	restarted  []*corev1.Pod // one for each of a RestartError's containers

	best     [5]int // the most that each measure of progress has been
	advanced time.Time
}

type podIdentity struct {
	name string
	uid  types.UID
}

type containerIdentity struct {
	pod  podIdentity
	name string
}

type restartCount struct{ before, now int32 }

func idOfPod(pod *corev1.Pod) PodID {
	return PodID{Name: pod.Name, UID: pod.UID, Node: pod.Spec.NodeName}
}

// observe takes a poll that has been reported, and returns any fault. It replaces maps and slices
// rather than write to them, so that a copy of the monitor can undo it.
func (m *monitor) observe(g goal, pods []corev1.Pod) error {
	if m.last == nil || m.last.version.workload != g.version.workload {
		m.advanced = time.Time{}
	}
	var restarts, diff error
	if g.counts != nil {
		restarts, diff = m.checkRestarts(g, pods), m.checkPods(g, pods)
	}
	stall := m.checkProgress(g, pods)
	m.last = &g
	return cmp.Or(restarts, diff, stall)
}

func (m *monitor) checkRestarts(g goal, pods []corev1.Pod) error {
	type culprit struct {
		ContainerRestarts
		pod *corev1.Pod
	}
	var culprits []culprit
	counts := map[containerIdentity]restartCount{}
	for i := range pods {
		pod := &pods[i]
		for _, c := range allContainerStatuses(pod) {
			id := containerIdentity{podIdentity{pod.Name, pod.UID}, c.Name}
			count, known := m.containers[id]
			// A pod that is old, but only now counts, has not restarted during the wait.
			if !known && !m.fresh && (m.last == nil || m.last.counts == nil || m.last.version.workload != g.version.workload) {
				count = restartCount{c.RestartCount, c.RestartCount}
			}
			m.restarts += int(max(c.RestartCount-count.now, 0))
			if count.now = max(count.now, c.RestartCount); count.now > 0 {
				counts[id] = count
			}
			if count.now > count.before {
				culprits = append(culprits, culprit{ContainerRestarts{idOfPod(pod), c.Name, int(count.now - count.before)}, pod})
			}
		}
	}
	m.containers = counts

	limit := 5 + g.expected/100
	if m.maxRestarts != nil {
		limit = *m.maxRestarts
	} else if g.kind == Job {
		limit = math.MaxInt
	}
	if m.restarts <= limit {
		return nil
	}
	slices.SortFunc(culprits, func(a, b culprit) int { return cmp.Or(a.Pod.compare(b.Pod), cmp.Compare(a.Container, b.Container)) })
	err := &RestartError{Restarts: m.restarts, Limit: limit}
	m.restarted = nil
	for _, c := range culprits {
		err.Containers, m.restarted = append(err.Containers, c.ContainerRestarts), append(m.restarted, c.pod)
	}
	return err
}

// dump calls the user's hooks, if err is for too many restarts.
func (m *monitor) dump(ctx context.Context, err error) {
	var restarts *RestartError
	if !errors.As(err, &restarts) {
		return
	}
	if m.dumpNodes != nil {
		var nodes []string
		for _, c := range restarts.Containers {
			if c.Pod.Node != "" {
				nodes = append(nodes, c.Pod.Node)
			}
		}
		slices.Sort(nodes)
		m.dumpNodes(ctx, slices.Compact(nodes))
	}
	if m.dumpLogs != nil {
		for i, pod := range m.restarted {
			m.dumpLogs(ctx, pod, restarts.Containers[i].Container)
		}
	}
}

func (m *monitor) checkPods(g goal, pods []corev1.Pod) error {
	if g.kind == Job { // its pods end by design, and it answers for its own retries
		return nil
	}
	before := m.alive
	m.alive = make(map[podIdentity]PodID, len(pods))
	var added, gone []PodID
	for i := range pods {
		pod := &pods[i]
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded && g.kind != "" {
			continue
		}
		id := podIdentity{pod.Name, pod.UID}
		m.alive[id] = idOfPod(pod)
		if _, known := before[id]; !known {
			added = append(added, idOfPod(pod))
		}
	}
	for id, pod := range before {
		if _, still := m.alive[id]; !still {
			gone = append(gone, pod)
		}
	}
	slices.SortFunc(added, PodID.compare)
	slices.SortFunc(gone, PodID.compare)

	surplus := 0
	switch {
	case m.last == nil || m.mayHaveShrunk(g):
		m.vacated, gone = nil, nil
	case g.kind == DaemonSet:
		gone = m.replacedDaemons(gone)
	default:
		// The pods beyond what is asked for now were bound to go.
		gone = gone[min(len(gone), max(len(before)-min(g.asked, g.expected), 0)):]
		if len(added) > 0 && m.last.version == g.version && !m.last.behind && !g.behind {
			surplus = max(len(m.alive)-max(g.asked, g.expected), 0)
		}
	}
	m.lost = slices.Concat(m.lost, gone)
	slices.SortFunc(m.lost, PodID.compare)
	switch {
	case len(m.lost) > m.podTolerance:
		return &PodDiffError{Lost: m.lost, Added: added, Surplus: surplus, cause: ErrLostPods}
	case surplus > m.podTolerance:
		return &PodDiffError{Lost: m.lost, Added: added, Surplus: surplus, cause: ErrSurplusPods}
	}
	return nil
}

// mayHaveShrunk reports whether the workload has changed since the last poll, other than by
// one step up, as in a roll.
func (m *monitor) mayHaveShrunk(g goal) bool {
	steps := g.version.workload - m.last.version.workload
	return m.last.counts == nil || steps != 0 && (steps != 1 || g.kind != ReplicationController || g.asked <= m.last.asked)
}

// replacedDaemons returns the pods that have a successor on their node. Any other may have gone
// because the DaemonSet can no longer run there.
func (m *monitor) replacedDaemons(gone []PodID) (replaced []PodID) {
	vacated := map[string]PodID{}
	maps.Copy(vacated, m.vacated)
	for _, pod := range gone {
		if pod.Node != "" {
			vacated[pod.Node] = pod
		}
	}
	for _, pod := range m.alive {
		if predecessor, ok := vacated[pod.Node]; ok {
			replaced = append(replaced, predecessor)
			delete(vacated, pod.Node)
		}
	}
	m.vacated = vacated
	return replaced
}

// checkProgress takes only a new best for progress, so a pod that comes and goes makes none.
func (m *monitor) checkProgress(g goal, pods []corev1.Pod) error {
	s, now := m.status, m.clock.Now()
	done := max(g.succeeded, countSucceeded(pods))
	measures := [...]int{s.Created + done, s.Created - s.Waiting + done, s.Ready + s.RunningNotReady + done, s.Ready + done, -g.outstanding}
	// The counts of a controller that is behind are of an earlier goal.
	if m.advanced.IsZero() || m.last.behind && !g.behind {
		m.best, m.advanced = measures, now
	}
	for i, measure := range measures {
		if measure > m.best[i] {
			m.best[i], m.advanced = measure, now
		}
	}
	if stalled := now.Sub(m.advanced); stalled-g.minReady >= m.stallTimeout {
		return &StallError{For: stalled, Status: s, obstacle: m.obstacle}
	}
	return nil
}

// verdict ends a wait that has reached its goal or met a fault. Having arrived is no stall.
func verdict(reached bool, fault error) (done bool, err error) {
	if reached && errors.Is(fault, ErrNoProgress) {
		return true, nil
	}
	return reached || fault != nil, fault
}
