package safety

import (
	"fmt"

	"github.com/fakecluster/fakecluster/internal/invariant"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/props/internal/model"
)

// Overfill finds a pod that is bound to a node, or starts on one, that has no room for it.
func Overfill(c invariant.Cluster, report func(invariant.Breach)) error {
	judge := func(deed string, shortage func(model.Choice) string) func(*trace.Entry, model.Choice) {
		return func(write *trace.Entry, choice model.Choice) {
			if why := shortage(choice); why != "" {
				report(invariant.Breach{Write: *write, Object: choice.Node(), Message: fmt.Sprintf("%s %s pod %s, so %s", write.Actor, deed, write.Name, why)})
			}
		}
	}
	model.FollowPlacements(c.Engine, judge("bound", model.Choice.Shortage), judge("started", model.Choice.Overrun))
	return nil
}

// Filters finds a pod that is bound to a node that the scheduler's filters rule out.
func Filters(c invariant.Cluster, report func(invariant.Breach)) error {
	model.FollowPlacements(c.Engine, func(write *trace.Entry, choice model.Choice) {
		if why := choice.Objection(); why != "" {
			pod := choice.Pod()
			breach := invariant.Breach{Write: *write, Object: pod, Message: fmt.Sprintf("%s bound it to %s, although %s", write.Actor, pod.Spec.NodeName, why)}
			if node := choice.Node(); node != nil {
				breach.Involved = []kinds.Object{node}
			}
			report(breach)
		}
	}, nil)
	return nil
}
