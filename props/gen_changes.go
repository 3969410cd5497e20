package props

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
)

// Changes generates what other users do to a scenario's objects in its first minute: they scale one, give it a new image,
// edit its data or labels, delete it, or delete it and create it again, which counts as two changes.
//
// Objects of any kind are changed, going by the fields spec.replicas, spec.image, spec.template and data. Each change starts from the
// object as the scenario has it. Nodes, namespaces, storage, definitions and objects that have a controller are left alone; if there
// are no others, a ConfigMap is written.
func Changes(s Scenario, bounds Bounds) *rapid.Generator[[]Change] {
	b := bounds.filled("Changes")
	objects := scenarioObjects("Changes", s)
	return rapid.Custom(func(t *rapid.T) []Change { return drawChanges(t, objects, b.Changes.length(80, 55), b.Replicas) })
}

// scenarioObjects returns copies of a scenario's objects. It panics in the generator's name.
func scenarioObjects(generator string, s Scenario) []runtime.Object {
	if i := slices.IndexFunc(s.Objects, func(obj runtime.Object) bool { return !isObject(obj) }); i >= 0 {
		panic(fmt.Sprintf("props.%s: Scenario.Objects[%d] is nil, or has no metadata: %T", generator, i, s.Objects[i]))
	}
	return copiesOf(s.Objects)
}

func drawChanges(t *rapid.T, objects []runtime.Object, length draw.Length, replicas Range) []Change {
	return drawChangesDeleting(t, objects, length, replicas, 30)
}

// drawChangesDeleting makes so many in a hundred deletions, of which half are followed by a creation.
func drawChangesDeleting(t *rapid.T, objects []runtime.Object, length draw.Length, replicas Range, deletions int) (changes []Change) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(obj runtime.Object) bool { return !shape.Changeable(obj) })
	type plan struct{ object, verb, how, when draw.Die }
	plans := draw.List(t, length, func(t *rapid.T) plan { return plan{draw.Roll(t), draw.Roll(t), draw.Roll(t), draw.Roll(t)} })
	for i, p := range plans {
		when, version := pickWhen(p.when), strconv.Itoa(i+2)
		if len(objects) == 0 {
			changes = append(changes, Change{When: when, Object: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "change"}, Data: map[string]string{"key": version}}})
			continue
		}
		obj := shape.Fresh(draw.Pick(p.object, objects...))
		switch hasRoom := len(changes)+len(plans)-i < length.Most; {
		case !p.verb.Chance(deletions):
			edits := shape.Edits(obj, version, replicas.least+p.how.Below(replicas.most-replicas.least+1))
			changes = append(changes, Change{When: when, Object: draw.Pick(p.verb/(1-draw.Die(deletions)/100), edits...)()})
		case hasRoom && p.verb.Chance(deletions/2):
			// The same call or a later time keeps the two in order.
			again := pickWhen(p.when)
			if again.Before == nil {
				again.After += draw.Pick(p.how, 0, 0, time.Second, 5*time.Second)
			}
			changes = append(changes, Change{When: when, Object: obj, Delete: true}, Change{When: again, Object: obj.DeepCopyObject()})
		default:
			changes = append(changes, Change{When: when, Object: obj, Delete: true})
		}
	}
	return changes
}
