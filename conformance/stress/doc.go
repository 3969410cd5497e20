// Package stress tests a cluster, through the public API alone, under many goroutines, hooks that
// misbehave, and Close at the worst moment. It has only tests, which are meant for the race detector too.
//
// The flag -stress.scale multiplies the length of the runs:
//
//	go test -race ./conformance/stress -stress.scale 20
package stress
