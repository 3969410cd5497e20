package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

	"github.com/fakecluster/fakecluster/internal/store"
)

// Objection says which filter, other than that of resources, ruled the node out throughout the window, or returns "".
func (c Choice) Objection() string {
	if c.target.node == nil || c.unsuited(c.target.node) != "" {
		nodes, ok := c.versions()
		switch {
		case !ok || slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return c.unsuited(node) == "" }):
		case len(nodes) == 0:
			return "there is no such node"
		default:
			return c.unsuited(nodes[0])
		}
	}
	if objection := cmp.Or(c.portTaken(), c.claimTaken()); objection != "" || c.edited && !c.exact || c.within(c.reshape) || c.target.node == nil {
		return objection
	}
	return cmp.Or(c.repelled(), c.unattracted(), c.skewed())
}

// unsuited applies the filters that need no other pod.
func (c Choice) unsuited(node *corev1.Node) string {
	spec := &c.pod.Spec
	if node.Spec.Unschedulable && !Tolerates(spec.Tolerations, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return "the node is cordoned"
	}
	if taint := untolerated(spec.Tolerations, node); taint != nil {
		return "the pod does not tolerate the taint " + taint.ToString()
	}
	if !selects(spec, node) {
		return "the node does not match the pod's node selector or affinity"
	}
	if c.within(c.restock) {
		return ""
	}
	for _, name := range claimsOf(c.pod) {
		claim, pv := c.volumeOf(name)
		if pv == nil {
			continue
		}
		// A volume's zone labels are looked at only if it was bound before the choice.
		written, _ := strconv.ParseUint(claim.ResourceVersion, 10, 64)
		if volume.CheckNodeAffinity(pv, node.Labels) != nil || written <= c.opened.revision && !inZone(pv, node) {
			return fmt.Sprintf("the volume of claim %s cannot be reached from the node", name)
		}
	}
	return ""
}

func selects(spec *corev1.PodSpec, node *corev1.Node) bool {
	if len(spec.NodeSelector) == 0 && (spec.Affinity == nil || spec.Affinity.NodeAffinity == nil) {
		return true
	}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{NodeSelector: spec.NodeSelector, Affinity: spec.Affinity}}).Match(node)
	return matches
}

// Tolerates reports whether any of the tolerations matches the taint.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
			(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
	})
}

// untolerated returns a taint that keeps new pods off the node, or nil.
func untolerated(tolerations []corev1.Toleration, node *corev1.Node) *corev1.Taint {
	for i, taint := range node.Spec.Taints {
		if (taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute) && !Tolerates(tolerations, taint) {
			return &node.Spec.Taints[i]
		}
	}
	return nil
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		} else if v.Ephemeral != nil {
			names = append(names, pod.Name+"-"+v.Name)
		}
	}
	return names
}

func (c Choice) volumeOf(name string) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume) {
	claim := store.ViewOf[*corev1.PersistentVolumeClaim](c.store).Get(store.Key{Namespace: c.pod.Namespace, Name: name})
	if claim == nil {
		return nil, nil
	}
	return claim, store.ViewOf[*corev1.PersistentVolume](c.store).Get(store.Key{Name: claim.Spec.VolumeName})
}

func inZone(pv *corev1.PersistentVolume, node *corev1.Node) bool {
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		if zones, zone := pv.Labels[key], node.Labels[key]; zones != "" && zone != "" && !slices.Contains(strings.Split(zones, "__"), zone) {
			return false
		}
	}
	return true
}

// VolumesAreKnown reports whether Objection covers all that the pod's volumes ask of a node.
// It does not choose volumes for claims, or know of inline disks, older zone labels and attach limits.
func (c Choice) VolumesAreKnown() bool {
	for _, name := range claimsOf(c.pod) {
		claim, pv := c.volumeOf(name)
		if pv == nil || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound || claim.Annotations[volume.AnnBindCompleted] == "" {
			return false
		}
		for key := range pv.Labels {
			if strings.HasPrefix(key, "failure-domain.") || strings.HasPrefix(key, "topology.") && c.target.node.Labels[key] == "" {
				return false
			}
		}
	}
	return !slices.ContainsFunc(c.pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.ISCSI != nil || v.RBD != nil
	})
}

// claimTaken finds a ReadWriteOncePod claim that another pod has.
func (c Choice) claimTaken() string {
	for _, name := range claimsOf(c.pod) {
		if claim, _ := c.volumeOf(name); claim == nil || !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) || c.within(c.restock) {
			continue
		}
		for _, r := range c.pods {
			if r.site != nil && r.site.node != nil && r.pod.Namespace == c.pod.Namespace && c.knew(r) && slices.Contains(claimsOf(r.pod), name) {
				return fmt.Sprintf("another pod uses claim %s, which is ReadWriteOncePod", name)
			}
		}
	}
	return ""
}

func hostPortsOf(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	take := func(c *corev1.Container) {
		for _, port := range c.Ports {
			if port.HostPort > 0 {
				port.Protocol, port.HostIP = cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.HostIP, everyAddress)
				ports = append(ports, port)
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			take(c)
		}
	}
	for i := range pod.Spec.Containers {
		take(&pod.Spec.Containers[i])
	}
	return ports
}

const everyAddress = "0.0.0.0"

func (c Choice) portTaken() string {
	for _, own := range hostPortsOf(c.pod) {
		clashes := func(p corev1.ContainerPort) bool {
			return p.HostPort == own.HostPort && p.Protocol == own.Protocol && (p.HostIP == own.HostIP || p.HostIP == everyAddress || own.HostIP == everyAddress)
		}
		for _, r := range c.target.residents {
			if c.knew(r) && slices.ContainsFunc(hostPortsOf(r.pod), clashes) {
				return fmt.Sprintf("pod %s has host port %d", r.pod.Name, own.HostPort)
			}
		}
	}
	return ""
}
