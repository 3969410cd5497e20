package engine

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// maxWarnings bounds the memory of a cluster that keeps finding new things to warn of.
const maxWarnings = 1000

// A Warning says where the simulator does less than a real cluster would.
type Warning struct{ Object, Field, Message string }

type warnings struct {
	list []Warning
	seen map[Warning]bool
}

// Warn records w, once.
func (e *Engine) Warn(w Warning) {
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

// WarnAbout records a warning about obj. The pods of one controller share one.
func (e *Engine) WarnAbout(obj kinds.Object, field, message string) {
	resource := kinds.ForObject(obj)
	name := resource.Describe(obj.GetNamespace(), obj.GetName())
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && resource.Resource == "pods" {
		name = fmt.Sprintf("pods of %s %s/%s", owner.Kind, obj.GetNamespace(), owner.Name)
	}
	e.Warn(Warning{Object: name, Field: field, Message: message})
}

// Warnings returns the warnings so far, oldest first. The caller holds the lock.
func (e *Engine) Warnings() []Warning { return slices.Clone(e.warnings.list) }
