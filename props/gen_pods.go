package props

import (
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/podlife"
)

// ReachablePods generates pods at some moment of their lives, with the status that the simulated scheduler and kubelet
// gave them: unschedulable, initialising, with sidecars, restarting, finished, terminating, evicted and more.
// All are default/web with the label app=web, so rename those that must differ.
//
// The generator runs each life once, on a cluster of its own, and remembers it. Make it once, and draw
// from it outside a synctest bubble, whose clock it would move.
func ReachablePods() *rapid.Generator[*corev1.Pod] {
	var mu sync.Mutex
	lives := map[podlife.Story][]*corev1.Pod{}
	return rapid.Custom(func(t *rapid.T) *corev1.Pod {
		story, moment := podlife.AnyStory(t), draw.Roll(t)
		mu.Lock()
		life := lives[story]
		mu.Unlock()
		if life == nil {
			var err error
			if life, err = story.Tell(); err != nil {
				panic(fmt.Sprintf("props.ReachablePods: %+v: %v", story, err))
			}
			mu.Lock()
			lives[story] = life
			mu.Unlock()
		}
		// All lives begin alike, so late moments are favoured.
		return life[len(life)-1-(moment*moment).Below(len(life))].DeepCopy()
	})
}

// ArbitraryPods generates pods, named as by [ReachablePods], with statuses that no kubelet need write: empty and unknown phases,
// missing, repeated or contradictory conditions, containers in no state or several, and ones that the spec lacks.
func ArbitraryPods() *rapid.Generator[*corev1.Pod] { return rapid.Custom(podlife.Arbitrary) }
