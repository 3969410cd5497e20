package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

const maxWeight = 1_000_000

// A Plugin is a filter or a score of your own. Give it to a cluster's ExtendScheduler.
//
// Its function runs under the cluster's lock, so it must not block or call the cluster
// or a client. That, or a panic, fails a sim.Test, and leaves the pod waiting with the
// reason SchedulerError. It gets copies of the objects, and its answers are never cached.
type Plugin struct {
	name   string
	filter func(*corev1.Pod, Node) error
	score  func(*corev1.Pod, Node) int64
	weight int64
}

// Filter returns a plugin that keeps a pod off each node for which f returns an error.
// The error's text is counted in the pod's PodScheduled message, so it should not name the node.
//
// f is asked about nodes that pass the built-in filters. In preemption it is asked
// again, about the node without the pods that could be evicted. A pod that it leaves
// waiting is tried again when a node or the pods on one change, and also after a
// back-off of 1 to 10 seconds, which Settle does not wait for.
func Filter(name string, f func(pod *corev1.Pod, node Node) error) Plugin {
	return Plugin{name: name, filter: f, weight: 1}
}

// Score returns a plugin that gives from 0 to 100 points to each node that a pod fits on,
// if there are several. The points are multiplied by weight, which is from 1 to 1,000,000,
// and added to the built-in scores, whose weights come to 12. Points out of range count as a panic.
func Score(name string, weight int64, f func(pod *corev1.Pod, node Node) int64) Plugin {
	return Plugin{name: name, score: f, weight: weight}
}

// A Node is a node as the scheduler saw it when it called a [Plugin].
type Node struct {
	object *corev1.Node
	pods   []*corev1.Pod
}

// Name returns the node's name.
func (n Node) Name() string { return cmp.Or(n.object, &corev1.Node{}).Name }

// Object returns a copy of the Node.
func (n Node) Object() *corev1.Node { return n.object.DeepCopy() }

// Pods returns copies of the pods that take room on the node, by namespace and name.
// Those whose binding is under way are among them, and those that have finished are not.
func (n Node) Pods() []*corev1.Pod {
	pods := make([]*corev1.Pod, len(n.pods))
	for i, pod := range n.pods {
		pods[i] = pod.DeepCopy()
		pods[i].Spec.NodeName = n.object.Name
	}
	return store.Sort(pods)
}

func viewOf(n *nodeInfo) Node {
	view := Node{object: n.object, pods: make([]*corev1.Pod, len(n.pods))}
	for i, p := range n.pods {
		view.pods[i] = p.object()
	}
	return view
}

// Extend adds plugins after those that there are, all or none. It needs the engine's lock.
func (s *scheduler) Extend(plugins []Plugin) error {
	filters, scores := slices.Clone(s.filters), slices.Clone(s.scores)
	for _, p := range plugins {
		list := &scores
		if p.filter != nil {
			list = &filters
		}
		switch {
		case p.name == "":
			return errors.New("a Plugin has no name: give one to scheduler.Filter or scheduler.Score")
		case p.filter == nil && p.score == nil:
			return fmt.Errorf("plugin %q: its function is nil", p.name)
		case p.weight < 1 || p.weight > maxWeight:
			return fmt.Errorf("plugin %q: its weight is %d, and must be from 1 to %d", p.name, p.weight, maxWeight)
		case slices.ContainsFunc(*list, func(other Plugin) bool { return other.name == p.name }):
			return fmt.Errorf("plugin %q: the name is taken", p.name)
		}
		*list = append(*list, p)
	}
	added := len(filters) > len(s.filters)
	if s.filters, s.scores = filters, scores; added {
		for _, p := range s.queue.pods() {
			s.enqueue(p)
		}
	}
	return nil
}

// userCalls is the state of the plugins in one attempt.
type userCalls struct {
	pods []*corev1.Pod // a copy for each filter
	err  error         // the first malfunction
}

func userFilters(a *attempt, n *nodeInfo) (v verdict) {
	for i := range a.filters {
		plugin := &a.filters[i]
		if i == len(a.user.pods) {
			a.user.pods = append(a.user.pods, a.pod.object().DeepCopy())
		}
		if v = a.runUserFilter(plugin, a.user.pods[i], n); !v.fits() {
			break
		}
	}
	return v
}

func (a *attempt) runUserFilter(plugin *Plugin, pod *corev1.Pod, n *nodeInfo) (v verdict) {
	if a.user.err == nil {
		a.user.err = a.engine.RunHook(plugin.name, func() {
			if err := plugin.filter(pod, viewOf(n)); err != nil {
				v = crowded(byUser, cmp.Or(err.Error(), "node(s) didn't satisfy plugin "+plugin.name))
			}
		})
	}
	if a.user.err != nil {
		return reject(byUser, a.user.err.Error())
	}
	return v
}

func userScores(a *attempt, candidates []candidate) {
	for i := 0; i < len(a.scores) && a.user.err == nil; i++ {
		plugin, pod := &a.scores[i], a.pod.object().DeepCopy()
		a.user.err = a.engine.RunHook(plugin.name, func() {
			for i := range candidates {
				points := plugin.score(pod, viewOf(candidates[i].nodeInfo))
				if points < 0 || points > maxScore {
					panic(fmt.Sprintf("it gave node %s a score of %d, which is not from 0 to %d", candidates[i].name, points, maxScore))
				}
				candidates[i].total += plugin.weight * points
			}
		})
	}
}
