package podscript

import (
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

// A Selection is the pods that a script is for.
type Selection struct {
	Choice
	Within  store.Query // covers every match
	Matches func(*corev1.Pod) bool
}
