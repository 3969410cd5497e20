// Package sim puts a Kubernetes cluster inside a Go test: API server, controllers,
// scheduler and kubelets, on one virtual clock, behind client-go's fake clientset.
//
// [Test] runs a test in a synctest bubble, where time.Sleep, contexts and informers
// all follow the cluster's clock, so code written for a real cluster runs unchanged.
// [New] outside a bubble gives a stepped cluster, whose time moves only in
// [Cluster.Settle], [Cluster.Advance] and sleeps on its [Clock].
//
// Real clients come in through [Cluster.RESTConfig], and other processes through
// [Cluster.Serve], with [WithWallClock].
//
// A call returns once the API server has answered; the rest of the cluster reacts
// a little later, as a real one does. Settle waits for that.
//
// The same seed and the same calls give the same [Cluster.Trace], names and UIDs
// included. The order of a test's own goroutines within one instant, and
// wait.Jitter, are outside the seed.
//
// What is not simulated is refused, or shows in [Cluster.Warnings].
// docs/fidelity.md has the list.
package sim
