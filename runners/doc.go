// Package runners starts workloads and waits for them. It is production code: it
// takes any kubernetes.Interface and knows nothing of the simulator.
//
// [Run] and [RunObject] start a workload, and [Wait], [Scale] and [Stop] take it from there.
// [StartPods] and [RunPod] start bare pods, and [Roll] replaces one ReplicationController with another.
// [Startup] and [Latency] are pure functions of a list of pods.
//
// Runners poll from the caller's goroutine and measure timeouts on a [Clock], so
// they work against a real cluster, in a synctest bubble and on a stepped cluster.
// They outlast transient errors, and leave their arguments unchanged. An empty
// namespace is the default one.
package runners
