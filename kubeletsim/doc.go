// Package kubeletsim plays the kubelet of every node, and holds the behaviours
// that scripts are made of:
//
//	c.Script(sim.Labeled("app", "web"), kubeletsim.ReadyAfter(20*time.Second), kubeletsim.StopsAfter(5*time.Second))
//
// Unless a script says otherwise, a container starts in about a second, passes its
// probes, runs until it is stopped, and exits 0 shortly after SIGTERM. An init
// container runs for about a second.
//
// Containers never crash, images are always present, and missing ConfigMaps and
// Secrets stop nothing. docs/fidelity.md lists the departures from a real kubelet.
package kubeletsim
