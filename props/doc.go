// Package props holds the property tests of the simulator and of the drain, which
// run on clusters that rapid generates. It exports nothing.
package props
