package model

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const (
	versionsKept   = 8 // of each node
	departuresKept = 256
	// volumeWait is how long a scheduler may hold a pod between choosing its node and binding it, while its claims are bound.
	volumeWait = 10 * time.Minute
)

// A moment is when a write was made. The zero value is before any.
type moment struct {
	revision uint64
	time     time.Time
}

func momentOf(write *trace.Entry) moment { return moment{write.Revision, write.Time} }

// Placements knows which pods are on which nodes, and enough of the past to tell what a scheduler may have seen.
type Placements struct {
	store *store.Store
	sites map[string]*site
	pods  map[types.UID]*resident // the unfinished ones

	repelKeys map[string]int                // counts the topology keys of placed pods' anti-affinity
	domains   map[string]map[string][]*site // by topology key and value; filled on demand
	spreads   int                           // counts bindings with spread constraints

	departures []departure
	// When a node was last removed, a node or namespace last changed, a volume or
	// claim was last changed or removed, and the latest departure that is forgotten.
	removal, reshape, restock, forgotten moment
}

// A site is the name of a node, which pods can be on whether or not there is one.
type site struct {
	node      *corev1.Node
	past      []version // oldest first
	added     moment
	forgotten moment // when the latest version ended that is not in past
	residents []*resident
	repellers int // residents with anti-affinity
	requested amounts
}

// A version is a node as it was until some moment.
type version struct {
	node  *corev1.Node
	until moment
}

// A resident is an unfinished pod.
type resident struct {
	pod      *corev1.Pod
	created  moment
	site     *site // nil while it waits
	placed   moment
	binder   string // empty if it came in another way than by a binding
	staged   bool   // no kubelet is known to have admitted it
	edited   bool   // its labels changed
	requests amounts
}

// A departure is a pod as it was before it left, began to terminate or was relabelled.
type departure struct {
	pod *corev1.Pod
	at  moment
}

// A Choice is the placing of one pod on one node, as decided at some moment of a window that ends now.
type Choice struct {
	*Placements
	*resident
	target *site
	actor  string
	opened moment    // the window starts after this write
	oldest time.Time // and no earlier than this
	exact  bool      // the choice is made now, and no other is under way
}

func newPlacements(s *store.Store) *Placements {
	return &Placements{store: s, sites: map[string]*site{}, pods: map[types.UID]*resident{}, repelKeys: map[string]int{}}
}

// Snapshot returns the placements of the present.
func Snapshot(e *engine.Engine) *Placements {
	p := newPlacements(e.Store)
	each(e, p.nodeChanged)
	each(e, p.podChanged)
	return p
}

// FollowPlacements calls bound for each binding, and started, unless it is nil, whenever a pod
// that came through the API begins to run. The pod is then on its node.
func FollowPlacements(e *engine.Engine, bound, started func(*trace.Entry, Choice)) {
	p := newPlacements(e.Store)
	Follow(e, p.nodeChanged)
	Follow(e, func(write *trace.Entry, old, now *corev1.Pod) {
		if p.podChanged(write, old, now); old == nil || now == nil || Finished(now) || now.Spec.NodeName == "" {
			return
		}
		if write.Subresource == "binding" {
			bound(write, p.choiceOf(write, now))
		} else if started != nil && old.Status.Phase == corev1.PodPending && now.Status.Phase == corev1.PodRunning && !Staged(write) {
			// After a reboot a pod starts again without being admitted again, so the window is its whole life.
			if r := p.pods[now.UID]; !r.staged {
				started(write, Choice{Placements: p, resident: r, target: r.site, opened: r.created})
			}
		}
	})
	e.Trace.Subscribe(func(write *trace.Entry) {
		if write.Revision == 0 {
			return
		}
		switch write.Old.(type) {
		case *corev1.Namespace:
			p.reshape = momentOf(write)
		case *corev1.PersistentVolumeClaim:
			if write.New == nil {
				p.restock = momentOf(write)
			}
		case *corev1.PersistentVolume:
			if !write.Simulated {
				p.restock = momentOf(write)
			}
		}
	})
}

func (p *Placements) choiceOf(write *trace.Entry, pod *corev1.Pod) Choice {
	r := p.pods[pod.UID]
	c := Choice{Placements: p, resident: r, target: r.site, actor: write.Actor, opened: r.created}
	if !write.Simulated { // the cluster's own scheduler can be given any delay
		if c.oldest = write.Time.Add(-Lag); len(claimsOf(pod)) > 0 {
			c.oldest = c.oldest.Add(-volumeWait)
		}
	}
	return c
}

// Consider returns the choice of a node for a waiting pod, made now.
func (p *Placements) Consider(pod *corev1.Pod, node string) Choice {
	return Choice{Placements: p, resident: p.pods[pod.UID], target: p.sites[node], opened: moment{revision: p.store.Revision()}, exact: true}
}

// Pod returns the pod that is placed.
func (c Choice) Pod() *corev1.Pod { return c.pod }

// Node returns the node, or nil if there is none now.
func (c Choice) Node() *corev1.Node { return c.target.node }

// within reports whether something may have happened after the choice was made.
func (c Choice) within(m moment) bool {
	return m.revision > c.opened.revision && !m.time.Before(c.oldest)
}

// knew reports whether the chooser had to reckon with another pod, at this choice or at that pod's own.
func (c Choice) knew(other *resident) bool {
	return other != c.resident && (!c.within(other.placed) || other.binder == c.actor && !other.edited)
}

// versions returns the node as it has been in the window, the latest first. ok is false if not all are known.
func (c Choice) versions() (nodes []*corev1.Node, ok bool) {
	s := c.target
	if s.node != nil {
		nodes = append(nodes, s.node)
	}
	for _, v := range slices.Backward(s.past) {
		if c.within(v.until) {
			nodes = append(nodes, v.node)
		}
	}
	return nodes, !c.within(s.forgotten) && (!c.within(c.removal) || s.node != nil && !c.within(s.added))
}

func (p *Placements) siteOf(name string) *site {
	s := p.sites[name]
	if s == nil {
		s = &site{}
		p.sites[name] = s
	}
	return s
}

func (p *Placements) nodeChanged(write *trace.Entry, old, now *corev1.Node) {
	at := momentOf(write)
	switch {
	case now == nil:
		s := p.siteOf(old.Name)
		if s.node, s.past, p.removal = nil, nil, at; len(s.residents) == 0 {
			delete(p.sites, old.Name)
		}
	case old == nil:
		s := p.siteOf(now.Name)
		s.node, s.added = now, at
	default:
		s := p.siteOf(now.Name)
		if s.node = now; alike(old, now) {
			return
		}
		if s.past = append(s.past, version{old, at}); len(s.past) > versionsKept {
			s.forgotten = s.past[0].until
			s.past = slices.Delete(s.past, 0, 1)
		}
	}
	p.reshape, p.domains = at, nil
}

// alike reports whether two versions of a node are the same to a scheduler.
func alike(a, b *corev1.Node) bool {
	return a.Spec.Unschedulable == b.Spec.Unschedulable && maps.Equal(a.Labels, b.Labels) &&
		slices.Equal(a.Spec.Taints, b.Spec.Taints) &&
		maps.Equal(a.Status.Capacity, b.Status.Capacity) && maps.Equal(a.Status.Allocatable, b.Status.Allocatable)
}

func (p *Placements) podChanged(write *trace.Entry, old, now *corev1.Pod) {
	if now == nil || Finished(now) {
		if old != nil && !Finished(old) {
			p.depart(write, old)
			p.unplace(p.pods[old.UID])
			delete(p.pods, old.UID)
		}
		return
	}
	r := p.pods[now.UID]
	if r == nil {
		_, mirror := now.Annotations[corev1.MirrorPodAnnotationKey]
		r = &resident{created: momentOf(write), staged: mirror || old != nil}
		p.pods[now.UID] = r
	} else if write.Subresource == "" && old != nil {
		relabelled := !maps.Equal(old.Labels, now.Labels)
		if relabelled || old.DeletionTimestamp == nil && now.DeletionTimestamp != nil {
			p.depart(write, old)
		}
		if relabelled || Staged(write) {
			p.unplace(r)
			r.edited = true
		}
	}
	r.pod, r.staged = now, r.staged || Staged(write)
	if r.site == nil && now.Spec.NodeName != "" {
		p.place(write, r)
	}
}

func (p *Placements) depart(write *trace.Entry, pod *corev1.Pod) {
	if len(p.departures) == 2*departuresKept {
		p.forgotten = p.departures[departuresKept-1].at
		p.departures = slices.Delete(p.departures, 0, departuresKept)
	}
	p.departures = append(p.departures, departure{pod, momentOf(write)})
}

func (p *Placements) place(write *trace.Entry, r *resident) {
	r.site, r.placed, r.binder, r.requests = p.siteOf(r.pod.Spec.NodeName), momentOf(write), "", requestsOf(r.pod)
	if write.Subresource == "binding" {
		r.binder = write.Actor
	}
	r.site.residents = append(r.site.residents, r)
	p.count(r, +1)
}

func (p *Placements) unplace(r *resident) {
	if r == nil || r.site == nil {
		return
	}
	p.count(r, -1)
	s := r.site
	i := slices.Index(s.residents, r)
	if s.residents, r.site = slices.Delete(s.residents, i, i+1), nil; s.node == nil && len(s.residents) == 0 {
		delete(p.sites, r.pod.Spec.NodeName)
	}
}

func (p *Placements) count(r *resident, sign int) {
	r.site.requested.add(r.requests, int64(sign))
	for _, term := range antiAffinityOf(r.pod) {
		r.site.repellers += sign
		if p.repelKeys[term.TopologyKey] += sign; p.repelKeys[term.TopologyKey] == 0 {
			delete(p.repelKeys, term.TopologyKey)
		}
	}
}
