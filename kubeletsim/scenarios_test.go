package kubeletsim_test

import (
	"time"

	k "github.com/fakecluster/fakecluster/kubeletsim"
)

// A scenario is a recording, and a script that says what its shell commands do.
type scenario struct {
	name   string
	script []k.Behavior
	later  []cue
	// raced is set where the recording has the taint manager's writes among the kubelet's, in no fixed order.
	raced bool
}

// A cue is a change of script.
type cue struct {
	at       float64 // seconds
	behavior k.Behavior
}

func script(behaviors ...k.Behavior) []k.Behavior { return behaviors }

func scenarios() []scenario {
	const s = time.Second
	// A real container has run for about this long when its status first says so, which is what scripts count from.
	const unseen = s / 2
	noFile := k.ProbeOutput("cat: can't open '/tmp/ready': No such file or directory\n")
	slowStop := func(names ...string) (behaviors []k.Behavior) {
		for _, name := range names {
			behaviors = append(behaviors, k.StopsAfter(3*s).In(name), k.TerminationMessage("TERM at 00:00:00\n").In(name))
		}
		return behaviors
	}
	return []scenario{
		{name: "plain"},
		{name: "init-containers", script: script(k.ExitsAfter(3*s, 0).In("init-1"), k.ExitsAfter(3*s, 0).In("init-2"))},
		{name: "sidecar", script: append(slowStop("side-1", "side-2", "main"), k.PassesStartupProbeAfter(4*s).In("side-1"), k.ExitsAfter(2*s, 0).In("init"))},
		{name: "sidecar-completion", script: append(slowStop("side"), k.ExitsAfter(4*s, 0))},

		{name: "readiness", script: script(k.ReadyAfter(12*s), noFile), later: []cue{{27.6, k.NeverReady()}}},
		{name: "readiness-gate"},
		{name: "startup-probe", script: script(k.PassesStartupProbeAfter(9*s - unseen))},
		{name: "startup-probe-fail", script: script(k.FailsStartupProbe())},
		{name: "liveness", script: script(k.FailsLivenessProbeAfter(5*s-unseen), k.ProbeOutput("HTTP probe failed with statuscode: 404"))},

		{name: "crash-loop", script: script(k.ExitsAfter(2*s, 1))},
		{name: "crash-loop-instant", script: script(k.ExitsAfter(0, 1))},
		{name: "always-exit0", script: script(k.ExitsAfter(2*s, 0))},
		{name: "onfailure-exit0", script: script(k.ExitsAfter(3*s, 0))},
		{name: "onfailure-exit1", script: script(k.ExitsAfter(2*s, 1))},
		{name: "never-exit0", script: script(k.ExitsAfter(3*s, 0))},
		{name: "never-exit1", script: script(k.ExitsAfter(3*s, 1))},
		{name: "init-fail-never", script: script(k.ExitsAfter(2*s, 1).In("init"))},
		{name: "init-fail-always", script: script(k.ExitsAfter(2*s, 1).In("init"))},
		{name: "active-deadline"},
		{name: "image-change"},

		{name: "missing-image-never", script: script(k.Unpullable())},
		{name: "missing-image-pull", script: script(k.Unpullable())},
		{name: "missing-configmap-volume"},
		{name: "missing-secret-volume"},
		{name: "missing-configmap-env"},
		{name: "missing-secret-env"},

		{name: "delete-exit0"},
		{name: "delete-exit143", script: script(k.StopsWith(143))},
		{name: "delete-ignore-term", script: script(k.IgnoresSIGTERM())},
		{name: "delete-prestop"},
		{name: "delete-readiness-probe", script: script(k.IgnoresSIGTERM())},
		{name: "delete-readiness-fails", script: script(k.StopsAfter(15*s), noFile), later: []cue{{4.07, k.NeverReady()}}},
		{name: "delete-pending", script: script(k.Unpullable())},
		{name: "delete-crash-loop", script: script(k.ExitsAfter(2*s, 1))},
		{name: "delete-finalizer"},
		{name: "delete-completed", script: script(k.ExitsAfter(s, 0))},
		{name: "delete-force", script: script(k.IgnoresSIGTERM())},
		{name: "delete-force-host-port", script: script(k.IgnoresSIGTERM())},
		{name: "evict", script: script(k.StopsAfter(3 * s))},

		{name: "reject-host-port"},
		{name: "reject-cpu"},
		{name: "reject-extended-resource"},
		{name: "reject-extended-resource-short"},
		{name: "reject-node-selector"},
		{name: "reject-noexecute-taint", raced: true},
	}
}
