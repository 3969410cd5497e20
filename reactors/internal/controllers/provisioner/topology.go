package provisioner

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
)

// A site is the labels that a node must have to reach a volume.
type site = labels.Set

// siteOf returns a node's zone, and its values for whatever else the class restricts.
func siteOf(node *corev1.Node, class *storagev1.StorageClass) site {
	s := site{}
	take := func(key string) {
		if value, ok := node.Labels[key]; ok {
			s[key] = value
		}
	}
	take(corev1.LabelTopologyZone)
	for _, term := range class.AllowedTopologies {
		for _, r := range term.MatchLabelExpressions {
			take(r.Key)
		}
	}
	return s
}

// affinity ties a new volume to the selected node's site or, if node is nil, to one that the seed picks.
// A volume that several nodes can share is taken for a file server, which all can reach unless its class says otherwise.
func (c *controller) affinity(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, node *corev1.Node) *corev1.VolumeNodeAffinity {
	var chosen site
	switch {
	case volumestate.Shared(claim.Spec.AccessModes) && len(class.AllowedTopologies) == 0:
	case node != nil:
		chosen = siteOf(node, class)
	default:
		if sites := c.sitesOf(class); len(sites) > 0 {
			chosen = sites[c.rand.Uint64()%uint64(len(sites))]
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{chosen[key]}})
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
}

// sitesOf returns the sites that the class allows and that have nodes or, if none has, the first that it allows.
func (c *controller) sitesOf(class *storagev1.StorageClass) []site {
	if sites, ok := c.sites[class.Name]; ok {
		return sites
	}
	distinct := map[string]site{}
	for _, node := range c.nodes.List(store.Query{}) {
		if s := siteOf(node, class); len(s) > 0 && volumestate.Allows(class, node.Labels) {
			distinct[s.String()] = s
		}
	}
	var sites []site
	for _, name := range slices.Sorted(maps.Keys(distinct)) {
		sites = append(sites, distinct[name])
	}
	if len(sites) == 0 && len(class.AllowedTopologies) > 0 {
		sites = []site{{}}
		for _, r := range class.AllowedTopologies[0].MatchLabelExpressions {
			if len(r.Values) > 0 {
				sites[0][r.Key] = r.Values[0]
			}
		}
	}
	if c.sites == nil {
		c.sites = map[string][]site{}
	}
	c.sites[class.Name] = sites
	return sites
}
