package statefulset

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/revision"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

// A roster is what the controller knows of one version of a StatefulSet, ordinal
// by ordinal, so that a sync visits only those where something is to be done.
type roster struct {
	set        *appsv1.StatefulSet // but for its status
	selector   labels.Selector
	first, end int // of the ordinals that it wants

	history         *revision.History
	current, update string // names of revisions
	currentTemplate *corev1.PodTemplateSpec
	reportedCurrent int // the status's currentReplicas

	members                     map[int]*member
	ready, available, unhealthy int32
	byRevision                  map[string]headcount
	maturing                    []maturity // soonest first

	unvisited int      // the wanted ordinals from here on are all due
	due       ordinals // wanted ones to visit
	unrolled  ordinals // wanted ones that a rollout may have to replace or wait for
	surplus   ordinals // pods to delete
	unchecked ordinals // surplus pods whose claims may have the wrong owner
}

// A member is one version of a pod.
type member struct {
	pod       *corev1.Pod
	revision  string
	available bool
}

func (m *member) ready() bool {
	return m.pod.Status.Phase == corev1.PodRunning && podstate.Ready(m.pod)
}
func (m *member) terminating() bool { return m.pod.DeletionTimestamp != nil }
func (m *member) healthy() bool     { return m.available && !m.terminating() }

type headcount struct{ all, staying int32 }

// A maturity is when a ready pod becomes available.
type maturity struct {
	at      time.Time
	ordinal int
	member  *member
}

func newRoster(set *appsv1.StatefulSet, selector labels.Selector, history *revision.History) *roster {
	r := &roster{
		set: set, selector: selector, history: history, update: set.Status.UpdateRevision, currentTemplate: &set.Spec.Template,
		reportedCurrent: int(set.Status.CurrentReplicas), members: map[int]*member{}, byRevision: map[string]headcount{},
	}
	if set.Spec.Ordinals != nil {
		r.first = int(set.Spec.Ordinals.Start)
	}
	r.end, r.unvisited = r.first+int(*set.Spec.Replicas), r.first
	if set.DeletionTimestamp == nil {
		r.update = history.Newest().Name
	}
	r.current = r.update
	for _, rev := range history.Revisions {
		if rev.Name == set.Status.CurrentRevision && rev.Name != r.update {
			r.current, r.currentTemplate = rev.Name, cmp.Or(revision.Template(rev), r.currentTemplate)
		}
	}
	return r
}

func (r *roster) wants(ordinal int) bool { return r.first <= ordinal && ordinal < r.end }

func (r *roster) ordered() bool {
	return r.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

func (r *roster) rolls() bool {
	return r.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
}

func (r *roster) add(ordinal int, m *member, now time.Time) {
	if m.ready() {
		at := workload.AvailableAt(m.pod, r.set.Spec.MinReadySeconds)
		if m.available = !at.After(now); !m.available {
			i, _ := slices.BinarySearchFunc(r.maturing, at.Add(1), func(other maturity, at time.Time) int { return other.at.Compare(at) })
			r.maturing = slices.Insert(r.maturing, i, maturity{at, ordinal, m})
		}
	}
	r.members[ordinal] = m
	r.count(m, +1)
	if r.touch(ordinal); !r.wants(ordinal) {
		r.surplus.add(ordinal)
	} else if !r.rolled(ordinal) {
		r.unrolled.add(ordinal)
	}
}

func (r *roster) remove(ordinal int) {
	if m := r.members[ordinal]; m != nil {
		r.count(m, -1)
	}
	delete(r.members, ordinal)
	r.surplus.remove(ordinal)
	r.touch(ordinal)
}

// touch has the next sync look at an ordinal.
func (r *roster) touch(ordinal int) {
	if r.first <= ordinal && ordinal < r.unvisited {
		r.due.add(ordinal)
	} else if !r.wants(ordinal) && r.members[ordinal] != nil {
		r.unchecked.add(ordinal)
	}
}

// nextDue returns the lowest ordinal to visit that is at least from, or r.end.
func (r *roster) nextDue(from int) int {
	if i, _ := slices.BinarySearch(r.due, from); i < len(r.due) {
		return r.due[i]
	}
	ordinal := r.unvisited
	if ordinal < r.end {
		r.due, r.unvisited = append(r.due, ordinal), ordinal+1
	}
	return ordinal
}

// rolled reports whether a rollout may pass an ordinal.
func (r *roster) rolled(ordinal int) bool {
	m := r.members[ordinal]
	return m != nil && m.revision == r.update && m.healthy()
}

func (r *roster) count(m *member, sign int32) {
	if m.ready() {
		r.ready += sign
	}
	if m.available {
		r.available += sign
	}
	if !m.healthy() {
		r.unhealthy += sign
	}
	heads := r.byRevision[m.revision]
	if heads.all += sign; !m.terminating() {
		heads.staying += sign
	}
	if r.byRevision[m.revision] = heads; heads.all == 0 {
		delete(r.byRevision, m.revision)
	}
}

// mature counts the pods that have become available.
func (r *roster) mature(now time.Time) {
	for ; len(r.maturing) > 0; r.maturing = r.maturing[1:] {
		if next := r.maturing[0]; r.members[next.ordinal] == next.member {
			if next.at.After(now) {
				return
			}
			r.remove(next.ordinal)
			r.add(next.ordinal, next.member, now)
		}
	}
}

func (r *roster) status() appsv1.StatefulSetStatus {
	return appsv1.StatefulSetStatus{
		ObservedGeneration: r.set.Generation, CollisionCount: ptr.To(ptr.Deref(r.history.Collisions, 0)),
		Replicas: int32(len(r.members)), ReadyReplicas: r.ready, AvailableReplicas: r.available,
		CurrentRevision: r.current, CurrentReplicas: r.byRevision[r.current].staying,
		UpdateRevision: r.update, UpdatedReplicas: r.byRevision[r.update].staying,
	}
}
