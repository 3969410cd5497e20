package props

import "github.com/fakecluster/fakecluster/sim"

// Converge lets a cluster run after its faults have stopped, and says what is wrong if it does not come to rest.
func Converge(c *sim.Cluster) error { return c.Settle() }
