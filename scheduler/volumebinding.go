package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// kube-scheduler looks every second whether a pod's claims are bound, for ten minutes.
const (
	bindPollInterval = time.Second
	bindTimeout      = 10 * time.Minute
)

// An unboundClaim waits for its first consumer.
type unboundClaim struct {
	*corev1.PersistentVolumeClaim
	choices []volumeChoice // the best first
}

type volumeChoice struct {
	*corev1.PersistentVolume
	affinity *nodeaffinity.LazyErrorNodeSelector // nil for any node
}

// addUnbound keeps the claims in order of size, which is that in which they choose.
func (a *attempt) addUnbound(pvc *corev1.PersistentVolumeClaim) {
	if slices.ContainsFunc(a.volumes.unbound, func(c unboundClaim) bool { return c.PersistentVolumeClaim == pvc }) {
		return
	}
	c := unboundClaim{PersistentVolumeClaim: pvc}
	if !volume.IsDelayBindingProvisioning(pvc) {
		found := a.storage.stock.Reserved(pvc)
		if len(found) == 0 {
			found = a.storage.stock.Matching(pvc)
		}
		for _, pv := range found {
			c.choices = append(c.choices, volumeChoice{pv, affinityOfVolume(pv)})
		}
	}
	if driver := a.storage.Drivers.Get(store.Key{Name: a.storage.ClassOf(pvc).Provisioner}); a.engine != nil && driver != nil && ptr.Deref(driver.Spec.StorageCapacity, false) {
		a.engine.WarnAbout(driver, "spec.storageCapacity", "is not simulated: the scheduler takes every node to have room")
	}
	a.volumes.unbound = append(a.volumes.unbound, c)
	slices.SortStableFunc(a.volumes.unbound, func(a, b unboundClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
}

// chooseVolumes returns a volume for each unbound claim, or nil for one that is to be provisioned.
func (a *attempt) chooseVolumes(node *corev1.Node) (chosen []*corev1.PersistentVolume, ok bool) {
	for _, c := range a.volumes.unbound {
		if selected, ok := c.Annotations[volume.AnnSelectedNode]; ok && selected != node.Name {
			return nil, false
		}
		i := slices.IndexFunc(c.choices, func(v volumeChoice) bool {
			return !slices.Contains(chosen, v.PersistentVolume) && reaches(node, v.affinity)
		})
		if i >= 0 {
			chosen = append(chosen, c.choices[i].PersistentVolume)
			continue
		}
		class := a.storage.ClassOf(c.PersistentVolumeClaim)
		if class.Provisioner == "" || class.Provisioner == volume.NotSupportedProvisioner || !volumestate.Allows(class, node.Labels) {
			return nil, false
		}
		chosen = append(chosen, nil)
	}
	return chosen, true
}

// A volumeWait is the state of an assumed pod whose claims have yet to be bound.
type volumeWait struct {
	since  time.Time
	claims []store.Key
	chosen []*corev1.PersistentVolume
}

// claimVolumes gives the pod's claims their volumes, or the node to have them made for.
// It writes at once, so that the next pod cannot choose the same.
func (a *attempt) claimVolumes(node *corev1.Node) {
	p, wait := a.pod, &volumeWait{since: a.engine.Loop.Now()}
	wait.chosen, _ = a.chooseVolumes(node)
	for i, pv := range wait.chosen {
		pvc := a.volumes.unbound[i].PersistentVolumeClaim
		if err := a.claimVolume(pvc, pv, node.Name); err != nil {
			a.abandonVolumes(p, err)
			return
		}
		wait.claims = append(wait.claims, store.KeyOf(pvc))
	}
	for _, key := range wait.claims {
		a.storage.awaited[key] = append(a.storage.awaited[key], p)
	}
	p.waiter.volumes = wait
	a.pollSoon(p)
}

func (s *scheduler) claimVolume(pvc *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume, node string) error {
	if pv != nil {
		if reserved := volumestate.Reserve(pv, pvc); reserved != nil {
			return s.client.Update(reserved)
		}
	} else if !volume.IsDelayBindingProvisioning(pvc) {
		pvc = pvc.DeepCopy()
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, volume.AnnSelectedNode, node)
		return s.client.Update(pvc)
	}
	return nil
}

func (s *scheduler) abandonVolumes(p *podInfo, err error) {
	s.stopPolling(p)
	s.unplace(p)
	s.fail(p, fmt.Errorf(`running PreBind plugin "VolumeBinding": %w`, err))
}

// pollSoon has the pods' next poll take place. Those at which nothing has changed are left out.
func (s *scheduler) pollSoon(pods ...*podInfo) {
	for _, p := range pods {
		if p.waiter != nil && p.waiter.volumes != nil {
			since := p.waiter.volumes.since
			s.storage.polls.AddAt(p, since.Add(s.engine.Loop.Now().Sub(since).Truncate(bindPollInterval)+bindPollInterval))
		}
	}
}

func (s *scheduler) stopPolling(p *podInfo) {
	if p.waiter.volumes == nil {
		return
	}
	for _, key := range p.waiter.volumes.claims {
		if s.storage.awaited[key] = without(s.storage.awaited[key], p); len(s.storage.awaited[key]) == 0 {
			delete(s.storage.awaited, key)
		}
	}
	s.storage.polls.Forget(p)
	p.waiter.volumes = nil
}

// poll binds the pod if its claims are bound.
func (s *scheduler) poll(p *podInfo) {
	deadline := p.waiter.volumes.since.Add(bindTimeout)
	bound, err := s.storage.progress(p.waiter.volumes, p.node)
	switch {
	case bound:
		s.stopPolling(p)
		s.bind(&batch{pods: []*podInfo{p}})
	case err == nil && s.engine.Loop.Now().Before(deadline):
		s.storage.polls.AddDeadline(p, deadline)
	default:
		s.abandonVolumes(p, fmt.Errorf("binding volumes: %w", cmp.Or(err, errors.New("context deadline exceeded"))))
	}
}

// progress reports whether all the claims are bound, or why they never will be.
func (s *storage) progress(wait *volumeWait, n *nodeInfo) (bound bool, err error) {
	if n.object == nil {
		return false, fmt.Errorf("failed to get node %q: node %q not found", n.name, n.name)
	}
	for i, key := range wait.claims {
		pvc, pv := s.Claims.Get(key), wait.chosen[i]
		switch {
		case pv != nil:
			name := pv.Name
			if pv = s.Volumes.Get(store.Key{Name: name}); pv == nil {
				return false, fmt.Errorf("failed to check binding: could not find v1.PersistentVolume %q", name)
			} else if pvc == nil {
				return false, fmt.Errorf("failed to check binding: could not find v1.PersistentVolumeClaim %q", key)
			} else if pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "" {
				return false, fmt.Errorf("ClaimRef got reset for pv %q", name)
			}
		case pvc == nil:
			return false, fmt.Errorf("failed to check provisioning pvc: could not find v1.PersistentVolumeClaim %q", key)
		case len(pvc.Annotations) == 0:
			return false, fmt.Errorf("selectedNode annotation reset for PVC %q", key.Name)
		case pvc.Annotations[volume.AnnSelectedNode] != n.name:
			return false, fmt.Errorf("provisioning failed for PVC %q", key.Name)
		default:
			pv = s.VolumeOf(pvc)
		}
		if pv != nil && !reaches(n.object, affinityOfVolume(pv)) {
			return false, fmt.Errorf("pv %q node affinity doesn't match node %q: no matching NodeSelectorTerms", pv.Name, n.name)
		}
		if pv == nil || !fullyBound(pvc) {
			return false, nil
		}
	}
	return true, nil
}
