package kubeletsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// storage is what the kubelets know of persistent volumes.
type storage struct {
	volumestate.Storage
	inUse      map[*store.Entry][]nodeVolume // by pod
	users      map[nodeVolume]int
	unreported map[string][]corev1.UniqueVolumeName // by node
	reports    *loop.Queue[string]
}

type nodeVolume struct {
	node string
	name corev1.UniqueVolumeName
}

func (v nodeVolume) attachment() reference {
	return reference{attachmentKind, store.Key{Namespace: v.node, Name: string(v.name)}}
}

func (k *kubelets) followStorage(delay time.Duration) {
	s := &k.storage
	*s = storage{
		Storage: volumestate.Of(k.engine.Store), reports: loop.NewQueue(k.engine.Loop, "volumes in use", delay, k.reportVolumes),
		inUse: map[*store.Entry][]nodeVolume{}, users: map[nodeVolume]int{}, unreported: map[string][]corev1.UniqueVolumeName{},
	}
	s.Claims.Subscribe(func(c store.Change) { k.provided(reference{claimKind, store.KeyOf(c.Object())}) })
	s.Drivers.Subscribe(func(c store.Change) { k.provided(reference{driverKind, store.KeyOf(c.Object())}) })
	k.pods.OnChange(func(old, pod *corev1.Pod, entry *store.Entry) {
		switch {
		case !volumestate.HasClaims(entry.Object.(*corev1.Pod)):
		case pod == nil || podstate.Finished(pod):
			s.release(entry)
		case old == nil && entry.Fixture && pod.Status.Phase == corev1.PodRunning:
			k.useVolumes(entry, pod)
		}
	})
	k.nodes.OnChange(func(_, node *corev1.Node, _ *store.Entry) {
		for i := 0; node != nil && i < len(node.Status.VolumesAttached); i++ {
			k.provided(nodeVolume{node.Name, node.Status.VolumesAttached[i].Name}.attachment())
		}
	})
	k.engine.Heartbeats.OnChange(func(node string) {
		if len(s.unreported[node]) > 0 {
			s.reports.Add(node)
		}
	})
}

// claimsReady reports whether the pod's claims are bound and their volumes attached. If not, the worker is woken when that may have changed.
func (w *worker) claimsReady() bool {
	if !volumestate.HasClaims(w.pod) {
		return true
	}
	var failed, problems []string
	for key, v := range volumestate.ClaimsOf(w.pod) {
		if problem := w.claimProblem(key, v); problem != "" && w.uses(v) {
			w.await(reference{claimKind, key})
			failed, problems = append(failed, v.Name), append(problems, fmt.Sprintf("error processing PVC %s: %s", key, problem))
		}
	}
	if len(failed) > 0 {
		w.warning(nil, "FailedMount", fmt.Sprintf("Unable to attach or mount volumes: unmounted volumes=%v, unattached volumes=[], failed to process volumes=%v: %s", failed, failed, aggregate(problems)))
		return false
	}
	ready, node := true, w.nodes.Get(store.Key{Name: w.pod.Spec.NodeName})
	for _, pv := range w.useVolumes(w.entry, w.pod) {
		if v := (nodeVolume{node.Name, volumestate.UniqueName(pv)}); !volumestate.Attached(node, v.name) {
			w.await(v.attachment())
			w.await(reference{driverKind, store.Key{Name: pv.Spec.CSI.Driver}})
			ready = false
		}
	}
	return ready
}

func aggregate(problems []string) string {
	if len(problems) > 1 {
		return "[" + strings.Join(problems, ", ") + "]"
	}
	return strings.Join(problems, "")
}

// claimProblem says what keeps a claim from being mounted. A fixture pod needs none of its claims.
func (w *worker) claimProblem(key store.Key, v *corev1.Volume) string {
	switch claim := w.storage.Claims.Get(key); {
	case w.entry.Fixture:
	case claim == nil:
		return fmt.Sprintf("failed to fetch PVC from API server: persistentvolumeclaims %q not found", key.Name)
	case claim.DeletionTimestamp != nil && len(w.storage.inUse[w.entry]) == 0:
		return "PVC is being deleted"
	case claim.Status.Phase != corev1.ClaimBound:
		return "PVC is not bound"
	case v.Ephemeral != nil:
		if err := ephemeral.VolumeIsForPod(w.pod, claim); err != nil {
			return err.Error()
		}
	}
	return ""
}

// useVolumes returns the volumes that the pod needs attached, and counts them as in use until it ends.
func (k *kubelets) useVolumes(entry *store.Entry, pod *corev1.Pod) []*corev1.PersistentVolume {
	if !volumestate.Managed(k.nodes.Get(store.Key{Name: pod.Spec.NodeName})) {
		return nil
	}
	s := &k.storage
	volumes := s.ToAttach(pod)
	for _, pv := range volumes {
		if v := (nodeVolume{pod.Spec.NodeName, volumestate.UniqueName(pv)}); !slices.Contains(s.inUse[entry], v) {
			s.inUse[entry] = append(s.inUse[entry], v)
			s.count(v, +1)
		}
	}
	return volumes
}

func (s *storage) release(pod *store.Entry) {
	for _, v := range s.inUse[pod] {
		s.count(v, -1)
	}
	delete(s.inUse, pod)
}

func (s *storage) count(v nodeVolume, delta int) {
	if s.users[v] += delta; s.users[v] == 0 {
		delete(s.users, v)
	}
	s.unreported[v.node] = append(s.unreported[v.node], v.name)
	s.reports.Add(v.node)
}

// reportVolumes brings a node's volumesInUse up to date. It leaves those that no pod here has had, such as a fixture's.
func (k *kubelets) reportVolumes(name string) {
	if k.down(name) {
		return
	}
	changed, node := k.storage.unreported[name], k.nodes.Get(store.Key{Name: name})
	if delete(k.storage.unreported, name); node == nil {
		return
	}
	var inUse []corev1.UniqueVolumeName
	for _, v := range slices.Concat(node.Status.VolumesInUse, changed) {
		if k.storage.users[nodeVolume{name, v}] > 0 || !slices.Contains(changed, v) {
			inUse = append(inUse, v)
		}
	}
	slices.Sort(inUse)
	if inUse = slices.Compact(inUse); !slices.Equal(inUse, node.Status.VolumesInUse) {
		next := *node
		next.Status.VolumesInUse = inUse
		k.client.UpdateStatus(&next)
	}
}
