package kubeletsim

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "kubelet"

// Kubelets are the kubelets of one cluster. The type is for package sim.
type Kubelets struct {
	engine    *engine.Engine
	client    engine.Client
	rand      *loop.Rand
	pods      store.View[*corev1.Pod]
	nodes     store.View[*corev1.Node]
	podQueue  *loop.Queue[*store.Entry]
	nodeQueue *loop.Queue[string]
	startTime time.Duration

	rules    []rule
	workers  map[*store.Entry]*worker
	imageIDs map[string]string
	podIPs   addressPool
	nodeIPs  addressPool
}

// Start adds kubelets to e. They react to a change after about delay, and take
// about startTime to start a container. It is for package sim.
func Start(e *engine.Engine, delay, startTime time.Duration) *Kubelets {
	k := &Kubelets{
		engine: e, client: e.Client(actor), rand: e.Loop.Rand("containers"), startTime: startTime,
		pods: store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store),
		workers: map[*store.Entry]*worker{}, imageIDs: map[string]string{},
		podIPs: newAddressPool("10.128.0.0/9"), nodeIPs: newAddressPool("172.16.0.0/12"),
	}
	k.podQueue = loop.NewQueue(e.Loop, actor, delay, k.syncPod)
	k.nodeQueue = loop.NewQueue(e.Loop, "node registration", delay, k.register)
	k.pods.OnChange(k.podChanged)
	k.nodes.OnChange(k.nodeChanged)
	e.OnClose(func() { *k = Kubelets{} })
	return k
}

func (k *Kubelets) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	switch {
	case pod == nil:
		if w := k.workers[entry]; w != nil && w.signalled.IsZero() && !podstate.Finished(old) && w.describes(old) {
			w.signal(old) // a forced deletion leaves only the events to show for it
		}
		k.podQueue.Forget(entry)
		k.dropWorker(entry)
	case entry.Held || pod.Spec.NodeName == "" && !entry.Fixture:
	case entry.Writer != actor || old == pod:
		k.podQueue.Add(entry)
	}
}

func (k *Kubelets) dropWorker(entry *store.Entry) {
	if w := k.workers[entry]; w != nil {
		k.podIPs.release(w.podIP)
		delete(k.workers, entry)
	}
}

// syncPod moves one pod on, reports what changed, and asks to be called when more will.
// A fixture needs no node.
func (k *Kubelets) syncPod(entry *store.Entry) {
	pod := entry.Object.(*corev1.Pod)
	node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName})
	if node == nil && !entry.Fixture && pod.DeletionTimestamp != nil {
		k.engine.WarnAbout(pod, "spec.nodeName", "the removal of a missing node's pods is not simulated: the pod stays Terminating")
	}
	if pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil || node == nil && !entry.Fixture || k.down(pod.Spec.NodeName) {
		return
	}
	w := k.workers[entry]
	if podstate.Finished(pod) {
		k.finish(entry, w)
		return
	}
	if w == nil || !w.describes(pod) {
		k.dropWorker(entry)
		w = k.newWorker(pod, node)
		k.workers[entry] = w
		k.warnOfUnsimulated(pod, entry.Fixture)
	}
	moved, next := w.advance(pod)
	updated := *pod
	if updated.Status = w.status(pod); moved || updated.Generation != pod.Status.ObservedGeneration || !kinds.Equal(&updated.Status, &pod.Status) {
		if !moved && len(pod.Spec.ReadinessGates) == 0 && podstate.Ready(pod) != podstate.Ready(&updated) && pod.Generation == pod.Status.ObservedGeneration {
			k.engine.WarnAbout(pod, "status", "the kubelet has put back the readiness that a caller changed: use a script, or a fixture pod, which keeps its status")
		}
		k.client.UpdateStatus(&updated)
	}
	if podstate.Finished(&updated) {
		w.removeAt = k.after(cleanUpTime)
		next = w.removeAt
	}
	if !next.IsZero() {
		k.podQueue.AddAt(entry, next)
	}
}

// finish deletes a finished, terminating pod for good, once it is cleaned up.
func (k *Kubelets) finish(entry *store.Entry, w *worker) {
	if w != nil && w.removeAt.After(k.engine.Loop.Now()) {
		k.podQueue.AddAt(entry, w.removeAt)
		return
	}
	k.dropWorker(entry)
	if entry.Object.GetDeletionTimestamp() != nil {
		k.podQueue.Retry(entry, k.client.Delete(entry.Object, *metav1.NewDeleteOptions(0)))
	}
}

// after returns the time about d from now.
func (k *Kubelets) after(d time.Duration) time.Time { return k.engine.Loop.Now().Add(k.rand.Jitter(d)) }

func (k *Kubelets) imageID(image string) string {
	id, ok := k.imageIDs[image]
	if !ok {
		id = k.rand.Hex("sha256:")
		k.imageIDs[image] = id
	}
	return id
}
