package kubeletsim

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podscript"
)

// A target is the containers that a script is for.
type target struct {
	podscript.Choice
	container string // or "", for the ordinary ones
}

// unreached holds the targets that no container has been so far, since a typo would otherwise pass in silence.
type unreached map[target]aim

type aim struct {
	podscript.Selection
	serial int // of the first call
}

// noteReached is for a pod that has just looked its scripts up.
func (w *worker) noteReached() {
	for i := 0; i < len(w.containers) && len(w.rules.unreached) > 0; i++ {
		c := &w.containers[i]
		for _, r := range w.rules.about(w.pod, c.image) {
			if w.reaches(&r, c) {
				delete(w.rules.unreached, target{r.choice, r.container})
			}
		}
	}
}

// IdleScripts warns of each script that has reached no container, and is for none of the pods that there are.
func (k *kubelets) IdleScripts() (warnings []engine.Warning) {
	var idle []target
	for t, a := range k.rules.unreached {
		if !slices.ContainsFunc(k.pods.List(a.Within), func(pod *corev1.Pod) bool { return a.Matches(pod) && t.isIn(pod) }) {
			idle = append(idle, t)
		}
	}
	slices.SortFunc(idle, func(a, b target) int {
		return cmp.Or(k.rules.unreached[a].serial-k.rules.unreached[b].serial, cmp.Compare(a.container, b.container))
	})
	for _, t := range idle {
		message := fmt.Sprintf("a script has reached nothing so far: there has been no pod %s", t.Choice)
		if t.container != "" {
			message += fmt.Sprintf(" that has a container %q", t.container)
		}
		warnings = append(warnings, engine.Warning{Message: message})
	}
	return warnings
}

func (t target) isIn(pod *corev1.Pod) bool {
	named := func(c corev1.Container) bool { return c.Name == t.container }
	return t.container == "" || slices.ContainsFunc(pod.Spec.Containers, named) || slices.ContainsFunc(pod.Spec.InitContainers, named)
}
