package kubeletsim

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/component"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const actor = "kubelet"

// kubelets are those of one cluster.
type kubelets struct {
	engine    *engine.Engine
	client    engine.Client
	rand      *loop.Rand
	pods      store.View[*corev1.Pod]
	nodes     store.View[*corev1.Node]
	podQueue  *loop.Queue[*store.Entry]
	nodeQueue *loop.Queue[string]
	startTime time.Duration
	// rejectionTime outlasts the controllers' answer to one rejection, or settling would wait for the next too.
	rejectionTime time.Duration

	configMaps store.View[*corev1.ConfigMap]
	secrets    store.View[*corev1.Secret]
	storage    storage
	waiters    map[reference]map[*worker]struct{}
	usage      map[string]*usage  // by node
	rejected   map[types.UID]bool // controllers that have had a pod rejected
	nextRetry  func(failedAt time.Time) time.Time

	recent     recentConditions
	rules      rulebook
	unscripted script
	workers    map[*store.Entry]*worker
	imageIDs   map[string]string
	podIPs     podAddresses
	nodeIPs    *addressPool

	machines      map[string]*machine
	static        map[store.Key]*staticPod
	leases        *leases
	pressureQueue *loop.Queue[string]
	usageScripted bool
	evictedAt     map[types.UID]time.Time // by controller: when it first lost a pod to pressure
	fixtureClaims map[*store.Entry]claim
	sharers       []*sharers
	followers     followers
	disks         disks // nil until a command runs
}

// Start is how package sim starts a cluster's kubelets. Its types are internal, so it is no part of the API.
func Start(config component.Config) component.Kubelets[Behavior] {
	e, delay := config.Engine, config.Delays.Kubelet
	k := &kubelets{
		engine: e, client: e.Client(actor), rand: e.Loop.Rand("containers"), startTime: config.Delays.ContainerStart,
		rejectionTime: max(realRejectionTime, 5*config.Delays.Controller),
		pods:          store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store),
		workers: map[*store.Entry]*worker{}, imageIDs: map[string]string{},
		podIPs: newPodAddresses(), nodeIPs: newAddressPool(netip.MustParsePrefix("172.16.0.0/12"), addressSet{}),
		machines: map[string]*machine{}, static: map[store.Key]*staticPod{}, followers: followers{},
		evictedAt: map[types.UID]time.Time{}, fixtureClaims: map[*store.Entry]claim{},
	}
	k.configMaps, k.secrets = store.ViewOf[*corev1.ConfigMap](e.Store), store.ViewOf[*corev1.Secret](e.Store)
	k.waiters, k.usage, k.nextRetry = map[reference]map[*worker]struct{}{}, map[string]*usage{}, k.jitteredRetry
	k.configMaps.Subscribe(func(c store.Change) { k.provided(reference{configMapKind, store.KeyOf(cmp.Or(c.New, c.Old))}) })
	k.secrets.Subscribe(func(c store.Change) { k.provided(reference{secretKind, store.KeyOf(cmp.Or(c.New, c.Old))}) })
	k.podQueue = loop.NewQueue(e.Loop, actor, delay, k.syncPod)
	k.nodeQueue = loop.NewQueue(e.Loop, "node status", delay, k.report)
	k.pressureQueue = loop.NewQueue(e.Loop, "node pressure", delay, k.relieve)
	k.leases, e.Logs = newLeases(k), k.openLog
	e.Usage.OfPod, e.Usage.OfSystem = k.measure, k.measureSystem
	k.pods.OnChange(k.podChanged)
	k.nodes.OnChange(k.nodeChanged)
	k.followStorage(delay)
	e.OnStop(func() {
		k.followers.wakeAll()
		*k = kubelets{}
	})
	return k
}

func (k *kubelets) podChanged(old, pod *corev1.Pod, entry *store.Entry) {
	k.followers.wake(entry)
	k.reshare(pod, entry)
	if k.mirrorChanged(old, pod, entry) {
		return
	}
	if entry.Fixture {
		k.podIPs.followFixture(old, pod)
		if k.countFixture(entry, pod); old == nil {
			k.warnOfMistakes(pod)
		}
	}
	w := k.workers[entry]
	if w != nil && (pod == nil || podstate.Finished(pod)) {
		k.release(&w.claim)
	}
	switch {
	case pod == nil:
		k.podQueue.Forget(entry)
		k.dropWorker(entry)
	case entry.Held || pod.Spec.NodeName == "" && !entry.Fixture:
	case entry.Writer != actor || old == pod:
		if w != nil {
			w.scripted = false
		} else if old == nil || old.Spec.NodeName == "" {
			w = k.arrive(entry, pod)
		}
		if w != nil && w.rejection != nil && k.rejected[store.ControllerUID(pod)] {
			k.podQueue.AddDeadline(entry, k.after(k.rejectionTime))
			return
		}
		k.podQueue.Add(entry)
	}
}

func (k *kubelets) dropWorker(entry *store.Entry) {
	if w := k.workers[entry]; w != nil {
		w.abandon()
		w.stopAwaiting()
		k.release(&w.claim)
		k.podIPs.release(w.podIP)
		delete(k.workers, entry)
	}
}

// syncPod moves one pod on, reports what changed, and asks to be called when more will.
// A fixture needs no node.
func (k *kubelets) syncPod(entry *store.Entry) {
	pod := entry.Object.(*corev1.Pod)
	node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName})
	if pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil || node == nil && !entry.Fixture || k.down(pod.Spec.NodeName) {
		return
	}
	if s := k.staticOf(entry); s != nil {
		k.syncStatic(s, node)
	} else if podstate.Finished(pod) || !k.work(entry, node) {
		k.finish(entry, node)
	}
}

// work makes one pass over a pod that is not finished, and reports whether it was admitted.
func (k *kubelets) work(entry *store.Entry, node *corev1.Node) (admitted bool) {
	w := k.workerFor(entry, node)
	if w.rejection != nil {
		w.reject()
		return false
	}
	w.advance()
	w.report()
	switch {
	case w.next.IsZero():
	case w.busy:
		k.podQueue.AddAt(entry, w.next)
	default:
		k.podQueue.AddDeadline(entry, w.next)
	}
	return true
}

// workerFor returns the pod's worker, with a pass open and its admission decided.
func (k *kubelets) workerFor(entry *store.Entry, node *corev1.Node) *worker {
	pod, w := entry.Object.(*corev1.Pod), k.workers[entry]
	if w == nil || !w.describes(pod) || w.terminal() {
		k.dropWorker(entry)
		w = k.newWorker(entry, pod)
	}
	resized := w.claim.node != "" && pod.Generation != w.pod.Generation && pod.DeletionTimestamp == nil
	if w.open(pod, node); !w.admitted {
		w.admit(node)
	} else if resized {
		k.release(&w.claim)
		w.claim = k.hold(claimOf(pod))
	}
	return w
}

// report writes the pod's status, if that has changed.
func (w *worker) report() {
	pod, status := w.pod, w.status()
	old := &pod.Status
	settled := old.StartTime != nil && old.Phase == status.Phase && old.ObservedGeneration == pod.Generation
	if settled && slices.EqualFunc(old.Conditions, status.Conditions, func(a, b condition) bool { return a.Status == b.Status }) && kinds.Equal(status, *old) {
		return
	}
	updated := *pod
	updated.Status = status
	if settled && podstate.Ready(pod) != w.reportedReady && podstate.Ready(&updated) == w.reportedReady {
		w.engine.WarnAbout(pod, "status", "the kubelet has put back the readiness that a caller changed: use a script, or a fixture pod, which keeps its status")
	}
	w.write(&updated)
	w.pod, w.reportedReady = w.entry.Object.(*corev1.Pod), podstate.Ready(&updated)
}

// write stores a status. A static pod's is copied to its mirror later.
func (w *worker) write(updated *corev1.Pod) {
	if w.staticOf(w.entry) != nil {
		w.entry.Object = updated
	} else {
		w.client.UpdateStatus(updated)
	}
}

// finish cleans up after a finished pod and, if it is terminating, deletes it for good.
func (k *kubelets) finish(entry *store.Entry, node *corev1.Node) {
	if w := k.workers[entry]; w != nil && w.terminal() {
		if w.now = k.engine.Loop.Now(); w.stop.cleanAt.After(w.now) {
			k.podQueue.AddAt(entry, w.stop.cleanAt)
			return
		}
		w.repeatDeadline()
	}
	k.dropWorker(entry)
	pod := entry.Object.(*corev1.Pod)
	if pod.DeletionTimestamp == nil {
		return
	}
	if !entry.Fixture && len(pod.Status.ContainerStatuses) == 0 && strings.HasPrefix(pod.Status.Message, rejectionPrefix) {
		w := k.workerFor(entry, node) // a rejected pod gets a whole status only now
		w.stop = &podStop{failure: failure{pod.Status.Reason, pod.Status.Message}, stopped: true, terminal: true}
		w.report()
		k.dropWorker(entry)
	}
	k.podQueue.Retry(entry, k.client.Delete(entry.Object, *metav1.NewDeleteOptions(0)))
}

// after returns the time about d from now.
func (k *kubelets) after(d time.Duration) time.Time { return k.engine.Loop.Now().Add(k.rand.Jitter(d)) }
