package sim

import (
	"errors"
	"fmt"

	"github.com/fakecluster/fakecluster/scheduler"
)

// ExtendScheduler adds filters and scores of your own to the scheduler, all or none.
// Make them with [scheduler.Filter] and [scheduler.Score]. They apply to every pod
// that has yet to be given a node.
func (c *Cluster) ExtendScheduler(plugins ...scheduler.Plugin) error {
	if c.scheduler == nil {
		return errors.New("sim: ExtendScheduler: the cluster is API-only, so it has no scheduler")
	}
	if err := c.engine.Do(func() error { return c.scheduler.Extend(plugins) }); err != nil {
		return fmt.Errorf("sim: ExtendScheduler: %w", err)
	}
	return nil
}
