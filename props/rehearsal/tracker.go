package rehearsal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/sim"
)

// A tracker follows every workload's availability through every write of a pod.
type tracker struct {
	mu        sync.Mutex // never held while the cluster is called
	engine    *engine.Engine
	unfollow  func()
	writtenAt time.Time
	workloads map[string]*workload
	parents   map[string]string    // from a ReplicaSet to its controller, or to itself
	pods      map[string]*podState // by name
}

type workload struct {
	Workload
	isJob     bool
	zeroSince time.Time
	atZero    time.Duration
}

type podState struct {
	name                   string
	workload               *workload // nil for a pod that belongs to its node
	ready, live, placeless bool
	placelessBefore        bool
}

func objectName(namespace, kind, name string) string {
	return namespace + "/" + strings.ToLower(kind) + "/" + name
}

func track(c *sim.Cluster) (*tracker, error) {
	t := &tracker{engine: engine.Of(c), workloads: map[string]*workload{}, parents: map[string]string{}, pods: map[string]*podState{}}
	wants := func(name string, replicas *int32) { t.workload(name, false).Desired += int(ptr.Deref(replicas, 1)) }
	for _, d := range sim.List[*appsv1.Deployment](c) {
		wants(objectName(d.Namespace, "Deployment", d.Name), d.Spec.Replicas)
	}
	deployments := maps.Clone(t.workloads)
	for _, rs := range sim.List[*appsv1.ReplicaSet](c) {
		if parent := t.noteParent(rs); deployments[parent] == nil {
			wants(parent, rs.Spec.Replicas)
		}
	}
	for _, s := range sim.List[*appsv1.StatefulSet](c) {
		wants(objectName(s.Namespace, "StatefulSet", s.Name), s.Spec.Replicas)
	}
	for _, rc := range sim.List[*corev1.ReplicationController](c) {
		wants(objectName(rc.Namespace, "ReplicationController", rc.Name), rc.Spec.Replicas)
	}
	return t, t.engine.Do(func() error { // a query or an invariant would get copies of the pods
		pods := store.ViewOf[*corev1.Pod](t.engine.Store)
		for _, pod := range pods.List(store.Query{}) {
			p := t.update(pod, t.engine.Loop.Now())
			if p.placelessBefore = p.placeless; p.live && p.workload != nil && p.workload.Unmanaged {
				p.workload.Desired++
			}
		}
		for _, w := range t.workloads {
			w.ReadyBefore, w.LowestReady, w.UnhealthyBefore = w.ReadyAfter, w.ReadyAfter, w.ReadyAfter < w.Desired
		}
		t.unfollow = pods.Follow(t.observe)
		return nil
	})
}

func (t *tracker) workload(name string, unmanaged bool) *workload {
	if t.workloads[name] == nil {
		t.workloads[name] = &workload{Workload: Workload{Object: name, Unmanaged: unmanaged}}
	}
	return t.workloads[name]
}

func (t *tracker) noteParent(rs *appsv1.ReplicaSet) string {
	name := objectName(rs.Namespace, "ReplicaSet", rs.Name)
	t.parents[name] = name
	if owner := metav1.GetControllerOfNoCopy(rs); owner != nil {
		t.parents[name] = objectName(rs.Namespace, owner.Kind, owner.Name)
	}
	return t.parents[name]
}

func (t *tracker) workloadOf(pod *corev1.Pod) *workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; {
	case mirror, owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node"):
		return nil
	case owner == nil:
		return t.workload(podName(pod.Namespace, pod.Name), true)
	}
	name := objectName(pod.Namespace, owner.Kind, owner.Name)
	w := t.workload(cmp.Or(t.parents[name], name), true)
	w.isJob = owner.Kind == "Job"
	return w
}

// observe runs under the engine's lock.
func (t *tracker) observe(write store.Change) {
	t.mu.Lock()
	defer t.mu.Unlock()
	pod, now := write.Object().(*corev1.Pod), t.engine.Loop.Now()
	if t.writtenAt = now; write.New == nil {
		if p := t.pods[podName(pod.Namespace, pod.Name)]; p != nil {
			p.move(false, false, true, now)
			delete(t.pods, p.name)
		}
		return
	}
	if owner := metav1.GetControllerOfNoCopy(pod); write.Old == nil && owner != nil && owner.Kind == "ReplicaSet" && t.parents[objectName(pod.Namespace, owner.Kind, owner.Name)] == "" {
		if rs := store.ViewOf[*appsv1.ReplicaSet](t.engine.Store).Get(store.Key{Namespace: pod.Namespace, Name: owner.Name}); rs != nil {
			t.noteParent(rs)
		}
	}
	t.update(pod, now)
}

func (t *tracker) update(pod *corev1.Pod, now time.Time) *podState {
	name := podName(pod.Namespace, pod.Name)
	p := t.pods[name]
	if p == nil {
		p = &podState{name: name, workload: t.workloadOf(pod)}
		t.pods[name] = p
	}
	deleted := pod.DeletionTimestamp != nil
	live := podstate.Active(pod)
	p.placeless = live && pod.Spec.NodeName == ""
	p.move(live, live && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}), deleted, now)
	return p
}

// move counts a pod's new state towards its workload.
func (p *podState) move(live, ready, deleted bool, now time.Time) {
	w, wasLive, wasReady := p.workload, p.live, p.ready
	if p.live, p.ready = live, ready; w == nil {
		return
	}
	if wasLive && deleted {
		w.DisruptedPods++
	}
	switch {
	case ready && !wasReady:
		w.ReadyAfter++
		w.endOutage(now)
	case wasReady && !ready:
		w.ReadyAfter--
		if w.LowestReady = min(w.LowestReady, w.ReadyAfter); w.ReadyAfter == 0 {
			w.zeroSince = now
		}
	}
}

func (w *workload) endOutage(now time.Time) {
	if !w.zeroSince.IsZero() {
		w.atZero, w.zeroSince = w.atZero+now.Sub(w.zeroSince), time.Time{}
	}
}

func (t *tracker) lastWrite() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.writtenAt
}

func (t *tracker) nameOf(pod string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.pods[pod]; p != nil && p.workload != nil {
		return p.workload.Object
	}
	return ""
}

func (t *tracker) stop() { t.engine.Read(t.unfollow) }

func (t *tracker) report(now time.Time) (workloads []Workload, stranded []StrandedPod, jobs []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	workloads, stranded, jobs = []Workload{}, []StrandedPod{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(t.workloads)) {
		switch w := t.workloads[name]; {
		case w.isJob && w.DisruptedPods > 0:
			jobs = append(jobs, name)
		case !w.isJob && w.Desired+w.ReadyBefore > 0:
			w.endOutage(now)
			if w.Outage = w.ReadyBefore > 0 && w.LowestReady == 0 && w.DisruptedPods > 0; w.Outage {
				w.DownSeconds = seconds(w.atZero)
			}
			workloads = append(workloads, w.Workload)
		}
	}
	for _, p := range t.pods {
		if p.placeless && !p.placelessBefore && p.workload != nil {
			stranded = append(stranded, StrandedPod{Object: p.name, Workload: p.workload.Object})
		}
	}
	slices.SortFunc(stranded, func(a, b StrandedPod) int { return cmp.Compare(a.Object, b.Object) })
	return workloads, stranded, jobs
}
