// Package endstate compares what two runs left in their clusters, apart from what chance and timing decide.
package endstate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

var (
	uidPattern   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timePattern  = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?`)
	ipPattern    = regexp.MustCompile(`\d+(\.\d+){3}`)
	wordPattern  = regexp.MustCompile(`\w([\w.-]*\w)?`)
	tokenPattern = regexp.MustCompile(`kube-api-access-\w{5}`)
)

// Names knows the strings that one cluster made up, and has a stand-in for each that is the same in any run.
type Names struct {
	generated map[string]string
	addresses map[string]bool
	living    map[string]string // by UID
	nodes     map[string]bool   // that exist
	replacer  *strings.Replacer // of generated; nil if out of date
}

// NewNames returns Names that know nothing yet.
func NewNames() *Names {
	return &Names{generated: map[string]string{}, addresses: map[string]bool{}, living: map[string]string{}, nodes: map[string]bool{}}
}

// Learn notes an object's generated name, hashes and addresses, to which others may refer after it has gone.
func (n *Names) Learn(obj kinds.Object) {
	n.replacer = nil
	prefix := obj.GetGenerateName()
	for _, label := range []string{"pod-template-hash", "controller-revision-hash"} {
		if hash := obj.GetLabels()[label]; len(hash) >= 6 {
			n.generated[hash], prefix = "<hash>", strings.ReplaceAll(prefix, hash, "<hash>")
		}
	}
	// A StatefulSet's pods have a generateName too, and ordinals for names.
	if prefix != "" && len(obj.GetName()) == min(len(obj.GetGenerateName()), 58)+5 {
		n.generated[obj.GetName()] = prefix + "*****"
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		n.addresses[obj.Status.PodIP], n.addresses[obj.Status.HostIP] = true, true
	case *corev1.Service:
		n.addresses[obj.Spec.ClusterIP] = true
	}
}

// SetLiving says which objects exist, so that a reference to one differs from a reference to its dead namesake.
func (n *Names) SetLiving(objects []kinds.Object) {
	clear(n.living)
	clear(n.nodes)
	for _, obj := range objects {
		n.Learn(obj)
		n.living[string(obj.GetUID())] = kinds.Describe(obj)
		if _, ok := obj.(*corev1.Node); ok {
			n.nodes[obj.GetName()] = true
		}
	}
}

// Plain returns the text with stand-ins for UIDs, generated names, hashes, addresses and times.
func (n *Names) Plain(text string) string {
	if n.replacer == nil {
		var pairs []string
		for _, name := range slices.SortedFunc(maps.Keys(n.generated), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
			pairs = append(pairs, name, n.generated[name])
		}
		n.replacer = strings.NewReplacer(pairs...)
	}
	text = uidPattern.ReplaceAllStringFunc(text, func(uid string) string {
		return "<UID of " + cmp.Or(uidPattern.ReplaceAllString(n.living[uid], "<UID>"), "no object") + ">"
	})
	text = ipPattern.ReplaceAllStringFunc(text, func(ip string) string {
		if n.addresses[ip] {
			return "<IP>"
		}
		return ip
	})
	return n.replacer.Replace(tokenPattern.ReplaceAllString(timePattern.ReplaceAllString(text, "<time>"), "kube-api-access-*****"))
}

// anyNode returns the text with one stand-in for the names of all nodes that exist, since chance decides where a pod lands.
func (n *Names) anyNode(text string) string {
	return wordPattern.ReplaceAllStringFunc(text, func(word string) string {
		if n.nodes[word] {
			return "<node>"
		}
		return word
	})
}
