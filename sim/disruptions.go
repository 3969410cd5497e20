package sim

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors"
)

// CrashPods has the running containers of the selected pods exit with code 1, now and once. The kubelet notices
// and restarts them, or not, as the pods' policies say. It is an error if none is running.
func (c *Cluster) CrashPods(selectors ...PodSelector) error {
	query, err := queryFor(selectors)
	if err = cmp.Or(err, c.needKubelets()); err == nil {
		err = c.engine.Do(func() error {
			err := errors.New("the selectors pick no pod with a running container: Settle first, and give any fixtures to HandOver")
			for _, pod := range c.selectPods(query, selectors) {
				if key := store.KeyOf(pod); c.kubelets.Crash(key) {
					c.noteFault(kinds.For[*corev1.Pod](), key, "CrashPods", "its containers exit")
					err = nil
				}
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("sim: CrashPods: %w", err)
	}
	return nil
}

// Pause holds back the work of a controller until [Cluster.Resume]; Settle does not wait for it. The controller is a
// built-in one, the name of one that [Cluster.AddController] started, or corev1.DefaultSchedulerName. It may be paused already.
func (c *Cluster) Pause(controller reactors.ControllerName) error {
	return c.onController("Pause", string(controller), func(name string) {
		if c.engine.Loop.Pause(name) {
			c.noteController(name, "Pause", "its work waits")
		}
	})
}

// Resume has a controller catch up, if it is paused.
func (c *Cluster) Resume(controller reactors.ControllerName) error {
	return c.onController("Resume", string(controller), c.resume)
}

func (c *Cluster) resume(name string) {
	if c.engine.Loop.Resume(name) {
		c.noteController(name, "Resume", "it catches up")
	}
}

func (c *Cluster) onController(method, name string, f func(string)) error {
	if err := c.engine.Do(func() error {
		if !c.engine.Loop.HasOwner(name) {
			return errors.New("the cluster runs no such controller: use a constant such as reactors.DeploymentController, or a name given to AddController")
		}
		f(name)
		return nil
	}); err != nil {
		return fmt.Errorf("sim: %s(%q): %w", method, name, err)
	}
	return nil
}

func (c *Cluster) noteController(name, method, message string) {
	c.noteFault(&kinds.Resource{Kind: "Controller"}, store.Key{Name: name}, method, message)
}

func (c *Cluster) noteFault(resource *kinds.Resource, key store.Key, method, message string) {
	c.engine.Trace.Append(trace.Entry{
		Cause: trace.Cause{Actor: user, Verb: trace.Fault}, Time: c.engine.Loop.Now(),
		Resource: resource, Namespace: key.Namespace, Name: key.Name, Reason: method, Message: message,
	})
}
