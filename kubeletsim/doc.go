// Package kubeletsim plays the kubelet of every node, and holds the behaviours
// that scripts are made of:
//
//	c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(20*time.Second), kubeletsim.StopsAfter(5*time.Second))
//
// Unless a script says otherwise, a container starts in about a second, passes its
// probes, runs until it is stopped, and exits 0 shortly after SIGTERM. An init
// container runs for about a second, and a Job's containers exit 0 after ten.
//
// From YAML, a pod's annotations script its ordinary containers. A time may also be
// "never". The API refuses a mistake in one, and a script in Go wins over them.
//
//	fakecluster/starts-after: 5s
//	fakecluster/ready-after: 20s
//	fakecluster/exits-after: 1m
//	fakecluster/exit-code: "1"
//	fakecluster/stops-after: 10s
//
// Settling waits for containers to start, become ready and stop. It does not wait for
// one to exit or crash, nor for a back-off or a retry, unless a script or a new ConfigMap
// or Secret has just removed the cause. Advance the clock for those.
//
// A real kubelet records one event about a pod every five minutes after the first 25
// of a type. Here a pod that is stuck falls silent then, and counts leave out what was
// dropped. docs/fidelity.md lists the other departures.
package kubeletsim
