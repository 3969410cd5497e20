// Package peers times the same work on fakecluster and on a real control plane, in one run.
// It is all in the tests; "make peers" runs it and prints a table.
//
// These environment variables describe the peer. With none, only fakecluster is measured.
//
//   - FAKECLUSTER_PEER_KUBECONFIG is the kubeconfig of a disposable cluster that has no nodes, and
//     whose Nodes get a kubelet when they are created, as with KWOK.
//   - FAKECLUSTER_PEER_UP and FAKECLUSTER_PEER_DOWN are shell commands that start and stop that
//     cluster. With them its start is timed too. It must not be running yet.
//   - FAKECLUSTER_PEER_PIDS is a shell command that prints the ids of its processes, whose memory is
//     then measured. Memory is measured only on Linux.
package peers
