// Package runners starts workloads and waits for them. It is production code: it
// takes any kubernetes.Interface and knows nothing of the simulator.
//
// Runners poll from the caller's goroutine and measure timeouts on a [Clock], so
// they work against a real cluster, in a synctest bubble and on a stepped cluster.
package runners
