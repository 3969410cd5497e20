package kubeletsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	hashAnnotation = "kubernetes.io/config.hash"

	resyncTime      = 72 * time.Second        // after which a kubelet looks at a pod that it has heard nothing of
	mirrorGraceTime = 1300 * time.Millisecond // from a static pod's end to its mirror's
)

// A staticPod runs from an entry of its own, outside the store, and its mirror gets a copy of its status.
type staticPod struct {
	entry, mirror *store.Entry
	mirrorAt      time.Time // no mirror is made before this
}

func (s *staticPod) pod() *corev1.Pod { return s.entry.Object.(*corev1.Pod) }

// unlisted reports whether this is a static pod whose manifest is gone. It gets no terminal phase.
func (w *worker) unlisted() bool { return w.pod.DeletionTimestamp != nil && w.staticOf(w.entry) != nil }

// mirrorKey returns the name that a manifest's pod has on a node.
func mirrorKey(node string, manifest *corev1.Pod) (store.Key, error) {
	if manifest == nil {
		return store.Key{}, errors.New("the pod is nil")
	}
	return store.Key{Namespace: cmp.Or(manifest.Namespace, metav1.NamespaceDefault), Name: manifest.Name + "-" + node}, nil
}

// AddStaticPod has a node run a pod of its own. The caller holds the engine's lock.
func (k *kubelets) AddStaticPod(nodeName string, manifest *corev1.Pod) error {
	node, nodeErr := k.node(nodeName)
	key, err := mirrorKey(nodeName, manifest)
	if err = cmp.Or(nodeErr, err); err != nil {
		return err
	}
	if k.static[key] != nil {
		return fmt.Errorf("the static pod %s is there already, or has not stopped yet", key)
	}
	hash := k.rand.Hex("")[:32]
	pod := &corev1.Pod{Spec: *manifest.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, Labels: maps.Clone(manifest.Labels),
		Annotations: labels.Merge(manifest.Annotations, labels.Set{
			hashAnnotation: hash, corev1.MirrorPodAnnotationKey: hash,
			"kubernetes.io/config.seen": k.engine.Loop.Now().Format(logTimeFormat), "kubernetes.io/config.source": "file",
		}),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: ptr.To(true)}},
	}}
	pod.Spec.NodeName = nodeName
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	if orphan := k.pods.Get(key); orphan != nil && orphan.Annotations[corev1.MirrorPodAnnotationKey] != "" {
		_ = k.client.Delete(orphan, *metav1.NewDeleteOptions(0)) // if it stays, the rehearsal says so
	}
	if err := k.client.Rehearse(pod); err != nil {
		return err
	}
	pod.UID, pod.Generation = types.UID(hash), 0
	k.static[key] = &staticPod{entry: k.pods.Detached(pod)}
	k.podQueue.Add(k.static[key].entry)
	return nil
}

// RemoveStaticPod stops a pod that AddStaticPod started. The caller holds the engine's lock.
func (k *kubelets) RemoveStaticPod(node string, manifest *corev1.Pod) error {
	key, err := mirrorKey(node, manifest)
	if err != nil {
		return err
	}
	s := k.static[key]
	if s == nil || s.pod().DeletionTimestamp != nil {
		return fmt.Errorf("it has no static pod %s", key)
	}
	removed := *s.pod()
	removed.DeletionTimestamp, removed.DeletionGracePeriodSeconds = ptr.To(k.engine.Timestamp()), removed.Spec.TerminationGracePeriodSeconds
	s.entry.Object = &removed
	k.podQueue.Add(s.entry)
	return nil
}

// staticPodsOn returns the entries of a node's static pods or, for "", of all, by name.
func (k *kubelets) staticPodsOn(node string) (entries []*store.Entry) {
	for _, key := range slices.SortedFunc(maps.Keys(k.static), store.Key.Compare) {
		if s := k.static[key]; node == "" || s.pod().Spec.NodeName == node {
			entries = append(entries, s.entry)
		}
	}
	return entries
}

// staticOf returns the static pod whose own entry this is, or nil.
func (k *kubelets) staticOf(entry *store.Entry) *staticPod {
	if s := k.static[store.KeyOf(entry.Object)]; s != nil && s.entry == entry {
		return s
	}
	return nil
}

// mirrorChanged reports whether the pod mirrors a static pod, and if so deals with the change.
func (k *kubelets) mirrorChanged(old, pod *corev1.Pod, entry *store.Entry) bool {
	s := k.static[store.KeyOf(entry.Object)]
	if s != nil && old == nil && entry.Writer == actor {
		s.mirror = entry
	}
	switch {
	case s == nil || s.mirror != entry:
		return false
	case entry.Writer == actor:
	case pod == nil: // a kubelet takes no notice
		s.mirrorAt = k.engine.Loop.Now().Add(resyncTime)
		k.podQueue.AddDeadline(s.entry, s.mirrorAt)
	default:
		if c := podstate.Condition(pod, corev1.DisruptionTarget); c != nil && c.Reason == corev1.PodReasonPreemptionByScheduler {
			s.mirrorAt = k.after(retryTime) // at once, it would only be preempted again
		}
		k.podQueue.Add(s.entry)
	}
	return true
}

// shown returns the static pod's mirror, or nil.
func (s *staticPod) shown() *corev1.Pod {
	if s.mirror == nil || s.mirror.Removed() {
		return nil
	}
	return s.mirror.Object.(*corev1.Pod)
}

// syncStatic is syncPod for a static pod.
func (k *kubelets) syncStatic(s *staticPod, node *corev1.Node) {
	if podstate.Finished(s.pod()) {
		if w := k.workers[s.entry]; w != nil {
			k.release(&w.claim)
		}
	} else if w := k.workers[s.entry]; w == nil || !w.terminal() {
		k.work(s.entry, node)
	}
	w := k.workers[s.entry]
	if removed := s.pod().DeletionTimestamp != nil; !removed || w != nil && w.stop != nil && !w.terminal() {
		k.podQueue.Retry(s.entry, k.mirror(s))
		return
	}
	if w != nil && w.terminal() && w.stop.terminalAt.Add(mirrorGraceTime).After(k.engine.Loop.Now()) {
		_ = k.mirror(s) // it is about to go
		k.podQueue.AddAt(s.entry, w.stop.terminalAt.Add(mirrorGraceTime))
		return
	}
	if mirror := s.shown(); mirror != nil {
		if err := k.client.Delete(mirror, *metav1.NewDeleteOptions(0)); err != nil {
			k.podQueue.Retry(s.entry, err)
			return
		}
	}
	k.dropStatic(s.entry)
}

func (k *kubelets) dropStatic(entry *store.Entry) {
	k.dropWorker(entry)
	k.podQueue.Retry(entry, nil)
	k.podQueue.Forget(entry)
	delete(k.static, store.KeyOf(entry.Object))
}

// mirror replaces a mirror pod that is missing or deleted, and reports the static pod's status on it.
func (k *kubelets) mirror(s *staticPod) error {
	pod, key := s.pod(), store.KeyOf(s.pod())
	if mirror := s.shown(); mirror != nil && mirror.DeletionTimestamp != nil {
		if err := k.client.Delete(mirror, *metav1.NewDeleteOptions(0)); err != nil {
			return err
		}
	}
	if k.pods.Get(key) == nil && pod.DeletionTimestamp == nil {
		if s.mirrorAt.After(k.engine.Loop.Now()) {
			k.podQueue.AddDeadline(s.entry, s.mirrorAt)
			return nil
		}
		mirror := pod.DeepCopy()
		mirror.UID, mirror.ResourceVersion, mirror.Status = "", "", corev1.PodStatus{}
		if err := k.client.Create(mirror); err != nil {
			return err
		}
	}
	mirror := s.shown()
	if mirror == nil || podstate.Finished(mirror) {
		return nil
	}
	updated := *mirror
	updated.Status = pod.Status
	updated.Status.Conditions = append(othersConditions(nil, mirror), pod.Status.Conditions...)
	if !kinds.Equal(&updated.Status, &mirror.Status) {
		k.client.UpdateStatus(&updated)
	}
	return nil
}
