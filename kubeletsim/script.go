package kubeletsim

import (
	"cmp"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/podscript"
	"github.com/fakecluster/fakecluster/internal/store"
)

const never = podscript.Never

// A script is the sum of the behaviours that reach one container. Its zero value is the default.
type script struct {
	serial int       // of the call whose behaviour is being applied
	given  time.Time // and when that was made

	startsAfter, liveFor     *time.Duration
	readyAfter, startupAfter time.Duration
	exit                     *exit
	crashes                  crashes
	stop                     stopping
	unpullable               bool

	probeOutput, terminationMessage string

	logs     []logLine
	programs map[string]func(*Process) int
	uses     map[corev1.ResourceName]use
}

// An exit is how a container ends of its own accord.
type exit struct {
	after  time.Duration
	code   int32
	reason string // empty for the one that goes with the code
}

type crashes struct {
	times  int
	serial int // of the call that asked for them
}

type stopping struct {
	hook, after time.Duration
	code        int32
}

// A rule is a behaviour that has been given to some pods.
type rule struct {
	Behavior
	serial, position int // of the call, and within it
	choice           podscript.Choice
	given            time.Time
}

// A rulebook holds, for each choice of pods, only the rules that no later one has replaced.
type rulebook struct {
	calls     int
	byChoice  map[podscript.Choice][]rule
	unreached unreached
	tested    []podscript.Selection // the choices that cannot be looked up by a pod's own fields
}

// AddScript gives behaviours to the selected pods. The caller holds the engine's lock.
func (k *kubelets) AddScript(pods podscript.Selection, behaviors []Behavior) error {
	if len(behaviors) == 0 {
		return errors.New("a script needs a behaviour, such as kubeletsim.ReadyAfter")
	}
	for _, b := range behaviors {
		if b.apply == nil {
			return errors.New("a script has an empty Behavior: make one with a function such as kubeletsim.ReadyAfter")
		}
		if b.err != nil {
			return b.err
		}
	}
	k.rules.add(pods, k.share(pods, behaviors), k.engine.Loop.Now())
	k.usageRescripted(pods, behaviors)
	k.followers.wakeAll()
	uses := slices.ContainsFunc(behaviors, func(b Behavior) bool { return b.aspect == usageAspect })
	k.usageScripted = k.usageScripted || uses
	entries := k.staticPodsOn("")
	for _, pod := range k.pods.List(pods.Within) {
		entries = append(entries, k.pods.Entry(store.KeyOf(pod)))
	}
	for _, entry := range entries {
		if w, pod := k.workers[entry], entry.Object.(*corev1.Pod); w != nil && pods.Matches(pod) {
			w.scripted = false
			k.podQueue.Add(entry)
			k.usageChanged(pod.Spec.NodeName, true)
		}
	}
	return nil
}

func (b *rulebook) add(pods podscript.Selection, behaviors []Behavior, now time.Time) {
	rules, known := b.byChoice[pods.Choice]
	if !known && pods.By == podscript.Owner {
		b.tested = append(b.tested, pods)
	}
	b.calls++
	if b.byChoice == nil {
		b.byChoice, b.unreached = map[podscript.Choice][]rule{}, unreached{}
	}
	for i, next := range behaviors {
		if next.aspect != everything && !slices.ContainsFunc(rules, func(r rule) bool { return r.container == next.container && r.aspect != everything }) {
			b.unreached[target{pods.Choice, next.container}] = aim{pods, b.calls}
		}
		rules = slices.DeleteFunc(rules, func(r rule) bool {
			return r.aspect == next.aspect && r.aspect != logAspect && r.topic == next.topic && r.container == next.container
		})
		rules = append(rules, rule{next, b.calls, i, pods.Choice, now})
	}
	b.byChoice[pods.Choice] = rules
}

// about returns the rules for a container of the pod that has the image, oldest first.
func (b *rulebook) about(pod *corev1.Pod, image string) (rules []rule) {
	if b.calls == 0 {
		return nil
	}
	take := func(by podscript.Field, key, value string) {
		rules = append(rules, b.byChoice[podscript.Choice{By: by, Key: key, Value: value}]...)
	}
	take(podscript.Name, "", pod.Name)
	take(podscript.Namespace, "", pod.Namespace)
	take(podscript.Node, "", pod.Spec.NodeName)
	take(podscript.Image, "", image)
	for key, value := range pod.Labels {
		take(podscript.Label, key, value)
	}
	for _, s := range b.tested {
		if s.Matches(pod) {
			take(s.By, s.Key, s.Value)
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(a.serial-b.serial, a.position-b.position) })
	return rules
}

func (w *worker) reaches(r *rule, c *container) bool {
	switch {
	case r.container != "":
		return r.container == w.spec(c).Name
	case r.choice.By != podscript.Image:
		return c.role == regular
	case c.role != initializer || r.aspect != exitAspect && r.aspect != crashAspect:
		return true
	}
	return !slices.ContainsFunc(w.containers, func(other container) bool { return other.role != initializer && other.image == c.image })
}

// scriptFor applies the pod's annotations, and then the rules, so that the latest wins.
func (w *worker) scriptFor(c *container) *script {
	var a podscript.Annotations
	if c.role == regular {
		a, _ = podscript.Parse(w.pod.Annotations)
	}
	rules := w.rules.about(w.pod, c.image)
	if len(rules) == 0 && a == (podscript.Annotations{}) {
		return &w.unscripted
	}
	annotated := script{startsAfter: a.StartsAfter, readyAfter: ptr.Deref(a.ReadyAfter, 0), stop: stopping{after: ptr.Deref(a.StopsAfter, 0)}}
	if a.ExitsAfter != nil {
		annotated.exit = &exit{after: *a.ExitsAfter, code: a.ExitCode}
	}
	s := annotated
	for i := range rules {
		if r := &rules[i]; w.reaches(r, c) {
			if r.aspect == everything {
				s = annotated
			}
			s.serial, s.given = r.serial, r.given
			r.apply(&s)
		}
	}
	return &s
}

// rescript looks the container's script up again.
func (w *worker) rescript(c *container) {
	old, s := c.script, w.scriptFor(c)
	if c.script = s; old == nil {
		return
	}
	if old.crashes != s.crashes {
		c.crashed = 0
	}
	exitChanged := old.crashes != s.crashes || !ptr.Equal(old.exit, s.exit)
	if exitChanged || old.stop != s.stop {
		c.rescriptedAt = w.now
	}
	if c.failure != nil && (exitChanged || old.unpullable != s.unpullable || old.startupAfter != s.startupAfter || !ptr.Equal(old.liveFor, s.liveFor)) {
		c.awaited = true
	}
}

// warnOfIdleBehaviors names the behaviours that need a probe or a hook which the pod lacks.
func (w *worker) warnOfIdleBehaviors() {
	check := func(field string, scripted func(*script) bool, has func(*corev1.Container) bool) {
		if slices.ContainsFunc(w.containers, func(c container) bool { return scripted(c.script) }) &&
			!slices.ContainsFunc(w.containers, func(c container) bool { return scripted(c.script) && has(w.spec(&c)) }) {
			w.engine.WarnAbout(w.pod, "spec.containers."+field, "a script says what this does, but no container that it reaches has one")
		}
	}
	check("startupProbe", func(s *script) bool { return s.startupAfter > 0 }, func(c *corev1.Container) bool { return c.StartupProbe != nil })
	check("livenessProbe", func(s *script) bool { return ptr.Deref(s.liveFor, never) != never }, func(c *corev1.Container) bool { return c.LivenessProbe != nil })
	check("lifecycle.preStop", func(s *script) bool { return s.stop.hook > 0 }, func(c *corev1.Container) bool { return hooks(c).PreStop != nil })
}

// warnOfMistakes is for fixtures, which the API has not validated.
func (k *kubelets) warnOfMistakes(pod *corev1.Pod) {
	_, mistakes := podscript.Parse(pod.Annotations)
	for _, m := range mistakes {
		k.engine.WarnAbout(pod, "metadata.annotations["+m.Key+"]", m.Problem+"; it is ignored")
	}
}
