package engine

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// maxWarnings bounds the memory of a cluster that keeps finding new things to warn of.
const maxWarnings = 1000

// A Warning says where the simulator does less than a real cluster would.
type Warning struct{ Object, Field, Message string }

// String returns the warning as one line.
func (w Warning) String() string {
	return strings.Join(slices.DeleteFunc([]string{w.Object, w.Field, w.Message}, func(part string) bool { return part == "" }), ": ")
}

type warnings struct {
	list     []Warning
	seen     map[Warning]bool
	listener func(Warning)
}

// Warn records w, once.
func (e *Engine) Warn(w Warning) {
	if e.warnings.listener != nil {
		e.warnings.listener(w)
	}
	if len(e.warnings.list) >= maxWarnings {
		w = Warning{Message: fmt.Sprintf("more than %d warnings; the rest are dropped", maxWarnings)}
	}
	if e.warnings.seen[w] {
		return
	}
	if e.warnings.seen == nil {
		e.warnings.seen = map[Warning]bool{}
	}
	e.warnings.seen[w] = true
	e.warnings.list = append(e.warnings.list, w)
}

// Listen has f hear every warning, repeated or not, until it is called with nil.
func (e *Engine) Listen(f func(Warning)) { e.warnings.listener = f }

// WarnAbout records a warning about obj. The pods of one controller share one.
func (e *Engine) WarnAbout(obj kinds.Object, field, message string) {
	resource := kinds.ForObject(obj)
	name := resource.Describe(obj.GetNamespace(), obj.GetName())
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && resource == kinds.For[*corev1.Pod]() {
		name = fmt.Sprintf("pods of %s %s/%s", owner.Kind, obj.GetNamespace(), owner.Name)
	}
	e.Warn(Warning{Object: name, Field: field, Message: message})
}

// Warnings returns the warnings so far, oldest first. The caller holds the lock.
func (e *Engine) Warnings() []Warning { return slices.Clone(e.warnings.list) }
