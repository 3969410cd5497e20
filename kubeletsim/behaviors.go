package kubeletsim

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// A Behavior is one line of a script: one thing that containers do. Its times count
// from each start of a container, unless it says otherwise.
//
// It reaches a pod's ordinary containers, and neither init containers nor sidecars,
// with two exceptions. [Behavior.In] names one container, of any sort. A script that
// is chosen by image reaches the containers of that image, of any sort; but one that
// says how they exit spares an init container, if the pod goes on to run that image.
type Behavior struct {
	aspect    aspect
	topic     string // within the aspect
	apply     func(*script)
	total     func(*sharers) func(*script) // gives apply, once the pods are known
	container string
	err       error
}

// An aspect is what a behaviour decides. A later behaviour must leave no trace of
// an earlier one of the same aspect, which is therefore dropped.
type aspect uint8

const (
	everything aspect = iota
	startAspect
	readyAspect
	exitAspect
	crashAspect
	pullAspect
	stopTimeAspect
	stopCodeAspect
	preStopAspect
	startupAspect
	livenessAspect
	probeOutputAspect
	messageAspect
	logAspect // the exception: its lines add up
	execAspect
	usageAspect
)

// In limits b to the container, init container or sidecar of that name.
func (b Behavior) In(container string) Behavior {
	if b.container = container; container == "" {
		b.err = cmp.Or(b.err, errors.New(`In(""): the container's name must not be empty`))
	}
	return b
}

func timed(name string, d time.Duration, a aspect, apply func(*script)) Behavior {
	b := Behavior{aspect: a, apply: apply}
	if d < 0 {
		b.err = fmt.Errorf("%s(%s): the time must not be negative", name, d)
	}
	return b
}

func (b Behavior) checkingCode(name string, code int) Behavior {
	if code < 0 || code > 255 {
		b.err = cmp.Or(b.err, fmt.Errorf("%s: the exit code must be from 0 to 255, not %d", name, code))
	}
	return b
}

// Defaults undoes every earlier behaviour, for the containers that it reaches.
// Their pod's annotations apply again.
func Defaults() Behavior { return Behavior{aspect: everything, apply: func(*script) {}} }

// StartsAfter has containers take d to be created, each time, instead of about a second.
func StartsAfter(d time.Duration) Behavior {
	return timed("StartsAfter", d, startAspect, func(s *script) { s.startsAfter = &d })
}

// ReadyAfter has containers become ready d after they start. One with a readiness
// probe is ready when that next passes. One that is ready already stays so.
func ReadyAfter(d time.Duration) Behavior {
	return timed("ReadyAfter", d, readyAspect, func(s *script) { s.readyAfter = d })
}

// NeverReady has containers be unready until they are told otherwise, by ReadyAfter(0).
// One with a readiness probe turns unready when that has failed often enough.
func NeverReady() Behavior { return ReadyAfter(never) }

// ExitsAfter has containers exit with code when they have run for d, which for some
// may be now. The pod's restart policy says what follows.
func ExitsAfter(d time.Duration, code int) Behavior {
	return exits("ExitsAfter", exit{after: d, code: int32(code)}).checkingCode("ExitsAfter", code)
}

// OOMKilledAfter has containers killed for want of memory when they have run for d.
func OOMKilledAfter(d time.Duration) Behavior {
	return exits("OOMKilledAfter", exit{after: d, code: killedExitCode, reason: "OOMKilled"})
}

// KeepsRunning has containers run until they are stopped, a Job's too. It undoes
// [ExitsAfter], [OOMKilledAfter] and [Crashes]. A back-off that has begun runs its course.
func KeepsRunning() Behavior { return ExitsAfter(never, 0) }

func exits(name string, e exit) Behavior {
	return timed(name, e.after, exitAspect, func(s *script) {
		if s.exit = &e; s.crashes.serial != s.serial {
			s.crashes = crashes{}
		}
	})
}

// Crashes has each container exit with code 1 a second after it starts, n times from
// now on, and then do as it otherwise would. Crashes(1) crashes a running container
// now, and Crashes(0) calls off those that are left. Each new pod has n of its own.
func Crashes(n int) Behavior {
	b := Behavior{aspect: crashAspect, apply: func(s *script) { s.crashes = crashes{n, s.serial} }}
	if n < 0 {
		b.err = fmt.Errorf("Crashes(%d): the number must not be negative", n)
	}
	return b
}

// Unpullable has containers' images be neither on the node nor in their registry.
// A container that has run keeps its image, unless its pull policy is Always.
func Unpullable() Behavior {
	return Behavior{aspect: pullAspect, apply: func(s *script) { s.unpullable = true }}
}

// Pullable undoes [Unpullable]. The kubelet finds out when its back-off is over, which Settle waits for.
func Pullable() Behavior {
	return Behavior{aspect: pullAspect, apply: func(s *script) { s.unpullable = false }}
}

// StopsAfter has containers need d to stop after SIGTERM. If the grace period ends
// first they are killed, and the pod fails with exit code 137.
func StopsAfter(d time.Duration) Behavior {
	return timed("StopsAfter", d, stopTimeAspect, func(s *script) { s.stop.after = d })
}

// IgnoresSIGTERM has containers run until they are killed. StopsAfter(0) undoes it.
func IgnoresSIGTERM() Behavior { return StopsAfter(never) }

// StopsWith has containers that heed SIGTERM exit with code, instead of 0.
func StopsWith(code int) Behavior {
	return Behavior{aspect: stopCodeAspect, apply: func(s *script) { s.stop.code = int32(code) }}.checkingCode("StopsWith", code)
}

// PreStopTakes has containers' exec and HTTP preStop hooks take d, instead of no time.
func PreStopTakes(d time.Duration) Behavior {
	return timed("PreStopTakes", d, preStopAspect, func(s *script) { s.stop.hook = d })
}

// PassesStartupProbeAfter has containers fail their startup probes until they have run for d.
func PassesStartupProbeAfter(d time.Duration) Behavior {
	return timed("PassesStartupProbeAfter", d, startupAspect, func(s *script) { s.startupAfter = d })
}

// FailsStartupProbe has containers fail their startup probes. PassesStartupProbeAfter(0) undoes it.
func FailsStartupProbe() Behavior { return PassesStartupProbeAfter(never) }

// FailsLivenessProbeAfter has containers fail their liveness probes once they have run for d.
func FailsLivenessProbeAfter(d time.Duration) Behavior {
	return timed("FailsLivenessProbeAfter", d, livenessAspect, func(s *script) { s.liveFor = &d })
}

// PassesLivenessProbe undoes [FailsLivenessProbeAfter].
func PassesLivenessProbe() Behavior { return FailsLivenessProbeAfter(never) }

// ProbeOutput is what a failed probe says in its event. Without it, or if it is empty,
// a command says nothing and a connection is refused.
func ProbeOutput(text string) Behavior {
	return Behavior{aspect: probeOutputAspect, apply: func(s *script) { s.probeOutput = text }}
}

// TerminationMessage is what containers leave in their termination log, and so in their status.
func TerminationMessage(text string) Behavior {
	return Behavior{aspect: messageAspect, apply: func(s *script) { s.terminationMessage = text }}
}
