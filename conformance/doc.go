// Package conformance holds scenarios that run on a real cluster and on the
// simulator, and the real cluster's recorded answers. It exports nothing.
//
// "go test" replays the scenarios through both doors of the simulator and compares each
// transcript with its recording. "make conformance" rewrites the recordings
// from a real cluster; nothing else may write them. "make differential" sends
// random calls to a real API server and to the simulator.
package conformance
