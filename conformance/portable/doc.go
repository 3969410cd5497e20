// Package portable holds the tests of the runners and the drain that run unchanged
// on the simulator and, through "make conformance", on a real control plane. It exports nothing.
package portable
