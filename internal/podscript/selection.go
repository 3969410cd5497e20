package podscript

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A Field is something that a script can choose pods by.
type Field uint8

// The fields.
const (
	Name Field = iota
	Image
	Label
	Node
	Namespace
	Owner
)

// A Choice identifies a selection: two with the same one pick the same pods.
type Choice struct {
	By         Field
	Key, Value string // Key is that of a label, or an owner's kind
}

// String returns what follows "a pod" in a sentence.
func (c Choice) String() string {
	switch c.By {
	case Label:
		return fmt.Sprintf("with the label %s=%s", c.Key, c.Value)
	case Owner:
		return fmt.Sprintf("of %s %s", c.Key, c.Value)
	}
	return fmt.Sprintf("%s %q", [...]string{Name: "named", Image: "with the image", Node: "on the node", Namespace: "in the namespace"}[c.By], c.Value)
}

// A Selection is the pods that a script is for.
type Selection struct {
	Choice
	Within  store.Query // covers every match
	Matches func(*corev1.Pod) bool
}
