package props

import (
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	podCounted    = "a pod was counted"
	loosePods     = "pods were counted without a cluster"
	podRestarted  = "a container restarted"
	initRestarted = "an init container or a sidecar restarted"
	podDisrupted  = "a pod was evicted, preempted or collected"
	podUnheard    = "a ready pod's kubelet went silent"
)

const (
	// afterlife is how long a cluster runs on after its last change or fault.
	afterlife = 90 * time.Second
	// censuses is about how often all of a cluster's pods are counted together.
	censuses = 4
)

// A counter is the function under test, in one trial.
type counter struct {
	*trial
	f StartupFunc
}

func (c counter) judgeScenario() {
	var pods []*corev1.Pod
	for _, obj := range c.scenario.Objects {
		if pod, ok := obj.(*corev1.Pod); ok && pod != nil {
			pods = append(pods, pod)
		}
	}
	if len(pods) < len(c.scenario.Objects) || len(c.scenario.Changes)+len(c.scenario.Faults) > 0 {
		c.judgeCluster()
		return
	}
	if err := c.scenario.validate(); err != nil {
		c.reject(err)
		return
	}
	c.cover(loosePods)
	c.judgeSet(time.Now(), pods)
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.outcome.failure; f != nil {
		f.Pods = len(pods)
	}
}

func (c counter) judgeCluster() {
	ledger, check := &podLedger{pods: map[string]*podHistory{}}, *c.Check
	check.setUp = slices.Insert(slices.Clone(check.setUp), 0, func(cluster *sim.Cluster) error {
		e := engine.Of(cluster)
		return e.Do(func() error {
			e.Trace.Subscribe(ledger.observe)
			return nil
		})
	})
	c.Check = &check
	st := c.newStage(c.scenario)
	if st == nil {
		return
	}
	st.record(st)
	st.player.play()
	(&Run{stage: st}).OutlastFaults()
	time.Sleep(afterlife)
	st.coverFaults()
	var writes []podTruth
	st.read(func() { writes = ledger.writes })
	present := map[string]*corev1.Pod{}
	for i, w := range writes {
		if key := w.pod.Namespace + "/" + w.pod.Name; w.removed {
			delete(present, key)
		} else {
			present[key] = w.pod
			c.judgeTruth(w)
		}
		if (len(writes)-1-i)%(len(writes)/censuses+1) == 0 {
			var pods []*corev1.Pod
			for _, key := range slices.Sorted(maps.Keys(present)) {
				pods = append(pods, present[key])
			}
			c.judgeSet(w.at, pods)
		}
		if c.ended() {
			return
		}
	}
}

// blame fails a property, and shows the pods.
func (c counter) blame(at time.Time, p Property, pods []*corev1.Pod, format string, args ...any) {
	if c.allows(p) || c.ended() {
		return
	}
	message := fmt.Sprintf(format, args...)
	for _, pod := range pods[:min(len(pods), 3)] {
		status, _ := yaml.Marshal(pod.Status.DeepCopy()) // a status always marshals
		message += fmt.Sprintf("\nPod %s/%s (node %q, deleted: %t) had the status:\n%s",
			namespaceOf(pod), pod.Name, pod.Spec.NodeName, pod.DeletionTimestamp != nil, indent(string(status)))
	}
	c.failAt(at, p, message)
}

// call counts copies of the pods. It expects fewer than there are, as in a surge.
func (c counter) call(at time.Time, pods ...*corev1.Pod) (s runners.StartupStatus, ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			c.blame(at, Panicked, pods, "%v\n%s", cause, ownStack(debug.Stack()))
		}
	}()
	input := make([]corev1.Pod, len(pods))
	for i, pod := range pods {
		pod.DeepCopyInto(&input[i])
	}
	s = c.f(input, (len(pods)+1)/2)
	for i, pod := range pods {
		if !reflect.DeepEqual(pod, &input[i]) {
			c.blame(at, InputChanged, pods[i:i+1], "the function changed or moved pod %s", pod.Name)
		}
	}
	return s, true
}

// shares returns the counts in the order of podState.
func shares(s runners.StartupStatus) []int {
	return []int{s.Ready, s.RunningNotReady, s.Waiting, s.Pending, s.Inactive, s.Terminating, s.Unknown}
}

// A tally has a result's counts by name, without zeros.
type tally map[string]int

// add takes RestartNodes as a set.
func (t tally) add(s runners.StartupStatus) tally {
	for state, n := range shares(s) {
		t[podState(state).String()] += n
	}
	t["Created"] += s.Created
	t["Restarts"] += s.Restarts
	for _, node := range s.RestartNodes {
		t["RestartNodes["+node+"]"] = 1
	}
	for reason, n := range s.Reasons {
		t["Reasons["+reason+"]"] += n
	}
	maps.DeleteFunc(t, func(_ string, n int) bool { return n == 0 })
	return t
}

func (t tally) differences(other tally) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(t)), maps.Keys(other))
	slices.Sort(names)
	var texts []string
	for _, name := range slices.Compact(names) {
		if t[name] != other[name] {
			texts = append(texts, fmt.Sprintf("%s is %d and not %d", name, t[name], other[name]))
		}
	}
	return strings.Join(texts, ", ")
}

// judgeOne counts a pod alone.
func (c counter) judgeOne(at time.Time, pod *corev1.Pod) (s runners.StartupStatus, ok bool) {
	c.cover(podCounted)
	if s, ok = c.call(at, pod); !ok {
		return s, false
	}
	pods, sorted := []*corev1.Pod{pod}, shares(s)
	if slices.Sort(sorted); !slices.Equal(sorted, []int{0, 0, 0, 0, 0, 0, 1}) {
		c.blame(at, NotCountedOnce, pods, "pod %s is not in exactly one count: alone, it gives %v", pod.Name, map[string]int(tally{}.add(s)))
	} else if want := 1 - s.Inactive - s.Terminating; s.Created != want {
		c.blame(at, CreatedMiscounted, pods, "Created is %d and not %d for pod %s", s.Created, want, pod.Name)
	}
	return s, true
}

// judgeSet checks what holds of any pods.
func (c counter) judgeSet(at time.Time, pods []*corev1.Pod) {
	sum := tally{}
	for _, pod := range pods {
		s, ok := c.judgeOne(at, pod)
		if !ok {
			return
		}
		sum.add(s)
	}
	reversed := slices.Clone(pods)
	slices.Reverse(reversed)
	forth, ok := c.call(at, pods...)
	back, okBack := c.call(at, reversed...)
	if !ok || !okBack {
		return
	}
	whole := tally{}.add(forth)
	if text := (tally{}).add(back).differences(whole); text != "" {
		c.blame(at, OrderMatters, pods, "with the pods in reverse, %s", text)
	}
	if text := whole.differences(sum); text != "" {
		c.blame(at, NotAdditive, pods, "for %s together, %s, which is the sum for each alone", count(len(pods), "pod"), text)
	}
}

func (c counter) judgeTruth(w podTruth) {
	s, ok := c.judgeOne(w.at, w.pod)
	if !ok || len(w.states) == 0 {
		return
	}
	c.judgeState(w, s)
	disrupted := slices.ContainsFunc(w.pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
	for situation, arose := range map[string]bool{podRestarted: w.restarts > 0, initRestarted: w.initRestarts > 0, podUnheard: w.unheard, podDisrupted: disrupted} {
		if arose {
			c.cover(situation)
		}
	}
	pods := []*corev1.Pod{w.pod}
	if s.Restarts < w.restarts || w.exact && s.Restarts > w.restarts {
		c.blame(w.at, RestartsMiscounted, pods, "Restarts is %d for pod %s, but its kubelet had reported %s, %d of them of init containers or sidecars",
			s.Restarts, w.pod.Name, count(w.restarts, "restart"), w.initRestarts)
	}
	if w.restarts > 0 && !slices.Equal(slices.Compact(slices.Clone(s.RestartNodes)), []string{w.pod.Spec.NodeName}) || w.restarts == 0 && w.exact && len(s.RestartNodes) > 0 {
		c.blame(w.at, RestartNodesMiscounted, pods, "RestartNodes is %q for pod %s, which had %s", s.RestartNodes, w.pod.Name, count(w.restarts, "restart"))
	}
}

func (c counter) judgeState(w podTruth, s runners.StartupStatus) {
	states := w.states
	if w.pod.DeletionTimestamp != nil {
		if states = []podState{stateTerminating}; w.states[0] == stateInactive { // it is both
			states = append(states, stateInactive)
		}
	}
	want, counts, pods := states[0], shares(s), []*corev1.Pod{w.pod}
	c.cover(want.situation())
	switch {
	case s.Ready > 0 && !slices.Contains(w.states, stateReady):
		c.blame(w.at, ReadyMiscounted, pods, "pod %s is counted as Ready, but it was %s", w.pod.Name, want)
	case !slices.ContainsFunc(states, func(state podState) bool { return counts[state] > 0 }):
		got := "nothing"
		if i := slices.IndexFunc(counts, func(n int) bool { return n > 0 }); i >= 0 {
			got = podState(i).String()
		}
		c.blame(w.at, want.property(), pods, "pod %s is counted as %s, but it was %s", w.pod.Name, got, want)
	}
}
