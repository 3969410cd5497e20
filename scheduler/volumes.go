package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// storage is the objects that the volume filters read, and the pods that wait for them to be bound.
type storage struct {
	volumestate.Storage
	csiNodes store.View[*storagev1.CSINode]
	stock    *volumestate.Stock
	awaited  map[store.Key][]*podInfo // by claim
	polls    *loop.Queue[*podInfo]
}

func (s *scheduler) followStorage(st *store.Store) {
	s.storage = storage{
		Storage: volumestate.Of(st), csiNodes: store.ViewOf[*storagev1.CSINode](st), awaited: map[store.Key][]*podInfo{},
		polls: loop.NewQueue(s.engine.Loop, actor+" volume binding", 0, s.poll),
	}
	s.storage.stock = volumestate.NewStock(s.storage.Volumes)
	claimChanged := func(key store.Key) {
		s.hopeForClaim(key)
		s.pollSoon(s.storage.awaited[key]...)
	}
	s.storage.Claims.Subscribe(func(c store.Change) { claimChanged(store.KeyOf(c.Object())) })
	anyChanged := func(store.Change) { s.hope(func(h *hopes) { h.storage = true }) }
	s.storage.Volumes.OnChange(func(old, pv *corev1.PersistentVolume, _ *store.Entry) {
		for _, version := range [...]*corev1.PersistentVolume{old, pv} {
			if key, reserved := volumestate.ReservedFor(version); reserved {
				claimChanged(key)
			} else if version != nil {
				anyChanged(store.Change{})
			}
		}
	})
	s.storage.Classes.Subscribe(anyChanged)
	s.storage.csiNodes.Subscribe(anyChanged)
}

// A claim is a PersistentVolumeClaim that a pod mounts.
type claim struct {
	store.Key
	ephemeral bool
}

func claimsOf(pod *corev1.Pod) (claims []claim) {
	for key, v := range volumestate.ClaimsOf(pod) {
		claims = append(claims, claim{key, v.Ephemeral != nil})
	}
	return claims
}

// A disk is an inline volume that two pods of one node can share only if both just read it.
type disk struct {
	kind, id string
	readOnly bool
}

func disksOf(pod *corev1.Pod) (disks []disk) {
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.GCEPersistentDisk != nil:
			disks = append(disks, disk{"gce", v.GCEPersistentDisk.PDName, v.GCEPersistentDisk.ReadOnly})
		case v.AWSElasticBlockStore != nil:
			disks = append(disks, disk{"ebs", v.AWSElasticBlockStore.VolumeID, false})
		case v.ISCSI != nil:
			disks = append(disks, disk{"iscsi", v.ISCSI.IQN, v.ISCSI.ReadOnly})
		case v.RBD != nil:
			for _, monitor := range v.RBD.CephMonitors {
				disks = append(disks, disk{"rbd", monitor + " " + v.RBD.RBDPool + " " + v.RBD.RBDImage, v.RBD.ReadOnly})
			}
		}
	}
	return disks
}

func (d disk) conflicts(other disk) bool {
	return d.kind == other.kind && d.id == other.id && (!d.readOnly || !other.readOnly)
}

// volumeNeeds is what a pod's claims ask of a node.
type volumeNeeds struct {
	exclusive  []store.Key // claims that only one pod may use
	attached   []attachment
	affinities []*nodeaffinity.LazyErrorNodeSelector
	lostVolume bool // an ephemeral volume's claim names one that does not exist
	zones      []zoneLabel
	unbound    []unboundClaim
}

// A zoneLabel is the zones or regions in which a volume can be used.
type zoneLabel struct {
	keys   [2]string // the label, and its successor
	values []string
}

var zoneKeys = [...][2]string{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone}, {corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone}, {corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// resolveVolumes looks the pod's claims up. An error rules out every node. Of several, it is the one that kube-scheduler finds first.
func (a *attempt) resolveVolumes() error {
	for _, c := range a.shape.claims {
		if !c.ephemeral && a.storage.Claims.Get(c.Key) == nil {
			return fmt.Errorf("persistentvolumeclaim %q not found", c.Name)
		}
	}
	var late error
	for _, c := range a.shape.claims {
		pvc := a.storage.Claims.Get(c.Key)
		if err := checkClaim(a.pod.object(), c, pvc); err != nil {
			return err
		}
		if !c.ephemeral && slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteOncePod) {
			a.volumes.exclusive = append(a.volumes.exclusive, c.Key)
		}
		if attached, ok := a.storage.attachmentOf(c.Key); ok {
			a.volumes.attached = append(a.volumes.attached, attached)
		}
		switch pv := a.storage.VolumeOf(pvc); {
		case pvc.Spec.VolumeName == "" && a.storage.WaitsForConsumer(pvc):
			a.addUnbound(pvc)
		case !fullyBound(pvc):
			late = errors.New("pod has unbound immediate PersistentVolumeClaims")
		case pv != nil:
			a.volumes.follow(pv, c)
		case c.ephemeral:
			a.volumes.lostVolume = true
		case late == nil:
			late = fmt.Errorf("persistentvolume %q not found", pvc.Spec.VolumeName)
		}
	}
	return late
}

func checkClaim(pod *corev1.Pod, c claim, pvc *corev1.PersistentVolumeClaim) error {
	switch {
	case pvc == nil:
		return fmt.Errorf("waiting for ephemeral volume controller to create the persistentvolumeclaim %q", c.Name)
	case pvc.Status.Phase == corev1.ClaimLost:
		return fmt.Errorf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", c.Name, pvc.Spec.VolumeName)
	case pvc.DeletionTimestamp != nil:
		return fmt.Errorf("persistentvolumeclaim %q is being deleted", c.Name)
	case c.ephemeral && !metav1.IsControlledBy(pvc, pod):
		return fmt.Errorf("PVC %s was not created for pod %s (pod is not owner)", c.Key, store.KeyOf(pod))
	}
	return nil
}

func fullyBound(pvc *corev1.PersistentVolumeClaim) bool {
	return pvc.Spec.VolumeName != "" && metav1.HasAnnotation(pvc.ObjectMeta, volume.AnnBindCompleted)
}

// affinityOfVolume returns nil for a volume that any node can reach.
func affinityOfVolume(pv *corev1.PersistentVolume) *nodeaffinity.LazyErrorNodeSelector {
	if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		return nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
	}
	return nil
}

func reaches(node *corev1.Node, affinity *nodeaffinity.LazyErrorNodeSelector) bool {
	if affinity == nil {
		return true
	}
	matches, _ := affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}}) // a volume's terms see only labels
	return matches
}

func (v *volumeNeeds) follow(pv *corev1.PersistentVolume, c claim) {
	v.affinities = append(v.affinities, affinityOfVolume(pv))
	for _, keys := range zoneKeys {
		if values := strings.Split(pv.Labels[keys[0]], "__"); !c.ephemeral && !slices.Contains(values, "") {
			v.zones = append(v.zones, zoneLabel{keys, values})
		}
	}
}

func volumesFit(a *attempt, n *nodeInfo) verdict {
	for _, d := range a.shape.disks {
		if slices.ContainsFunc(n.pods, func(p *podInfo) bool { return slices.ContainsFunc(p.shape.disks, d.conflicts) }) {
			return crowded(byVolumes, "node(s) had no available disk")
		}
	}
	switch needs := &a.volumes; {
	case len(a.shape.claims) == 0:
	case slices.ContainsFunc(needs.exclusive, func(key store.Key) bool { return a.cluster.claimUsers[key] > 0 }):
		return crowded(byVolumes, "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod")
	case a.storage.overLimit(n, needs.attached):
		return crowded(byVolumes, "node(s) exceed max volume count")
	case needs.lostVolume:
		return reject(byVolumes, "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")
	default:
		return a.volumesReach(n.object)
	}
	return verdict{}
}

func (a *attempt) volumesReach(node *corev1.Node) verdict {
	var reasons string
	if slices.ContainsFunc(a.volumes.affinities, func(affinity *nodeaffinity.LazyErrorNodeSelector) bool { return !reaches(node, affinity) }) {
		reasons = "node(s) didn't match PersistentVolume's node affinity\n"
	}
	if _, ok := a.chooseVolumes(node); !ok {
		reasons += "node(s) didn't find available persistent volumes to bind\n"
	}
	switch {
	case reasons != "":
		return reject(byVolumes, strings.TrimSuffix(reasons, "\n"))
	case !a.volumes.inZoneOf(node):
		return reject(byVolumes, "node(s) had no available volume zone")
	}
	return verdict{}
}

// inZoneOf is true of any node that has no zone or region at all.
func (v *volumeNeeds) inZoneOf(node *corev1.Node) bool {
	elsewhere := slices.ContainsFunc(v.zones, func(z zoneLabel) bool {
		value, ok := node.Labels[z.keys[0]]
		if !ok {
			value = node.Labels[z.keys[1]]
		}
		return !slices.Contains(z.values, value)
	})
	return !elsewhere || !slices.ContainsFunc(zoneKeys[:], func(keys [2]string) bool { return metav1.HasLabel(node.ObjectMeta, keys[0]) })
}

// An attachment is a volume that counts toward a CSI driver's limit on a node.
type attachment struct {
	driver, handle string
	claim          store.Key // instead of the handle, until there is a volume
}

func (s *storage) attachmentOf(key store.Key) (attachment, bool) {
	pvc := s.Claims.Get(key)
	if pvc == nil {
		return attachment{}, false
	}
	pv, class := s.VolumeOf(pvc), s.ClassOf(pvc)
	switch {
	case pv != nil && pv.Spec.CSI != nil:
		return attachment{driver: pv.Spec.CSI.Driver, handle: pv.Spec.CSI.VolumeHandle}, true
	case pv == nil && class != nil:
		return attachment{driver: class.Provisioner, claim: key}, true
	}
	return attachment{}, false
}

func (s *storage) overLimit(n *nodeInfo, wanted []attachment) bool {
	csiNode := s.csiNodes.Get(store.Key{Name: n.name})
	if csiNode == nil || len(wanted) == 0 {
		return false
	}
	return slices.ContainsFunc(csiNode.Spec.Drivers, func(driver storagev1.CSINodeDriver) bool {
		if driver.Allocatable == nil || driver.Allocatable.Count == nil {
			return false
		}
		attached := map[attachment]bool{}
		for _, p := range n.pods {
			for _, c := range p.shape.claims {
				if a, ok := s.attachmentOf(c.Key); ok && a.driver == driver.Name {
					attached[a] = true
				}
			}
		}
		before := len(attached)
		for _, a := range wanted {
			if a.driver == driver.Name {
				attached[a] = true
			}
		}
		return len(attached) > max(before, int(*driver.Allocatable.Count))
	})
}
