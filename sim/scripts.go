package sim

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podscript"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/kubeletsim"
)

// Script says how the containers of the selected pods behave:
//
//	c.Script(sim.Labeled("app", "db"), kubeletsim.StopsAfter(20*time.Second))
//
// It takes effect at once, on running pods too. Where scripts disagree the latest
// wins, and any wins over a pod's annotations. [kubeletsim.Behavior] says which of
// a pod's containers are reached. Until a script has reached one, it is among the [Cluster.Warnings].
func (c *Cluster) Script(pods Trait, behaviors ...kubeletsim.Behavior) error {
	selection := podscript.Selection{Choice: pods.choice, Matches: func(pod *corev1.Pod) bool { return pods.matches(c.engine.Store, pod) }}
	err := cmp.Or(pods.narrow(&selection.Within), c.needKubelets())
	if err == nil {
		err = c.engine.Do(func() error { return c.kubelets.AddScript(selection, behaviors) })
	}
	if err != nil {
		return fmt.Errorf("sim: Script: %w", err)
	}
	return nil
}

// HandOver gives the selected fixture pods to the scheduler and the kubelets, which
// go on from the state that each is in. It is an error if it finds none.
func (c *Cluster) HandOver(selectors ...PodSelector) error {
	query, err := queryFor(selectors)
	if err = cmp.Or(err, c.needKubelets()); err != nil {
		return fmt.Errorf("sim: HandOver: %w", err)
	}
	return c.engine.Do(func() error {
		pods, found := store.ViewOf[*corev1.Pod](c.engine.Store), false
		for _, pod := range c.selectPods(query, selectors) {
			entry := pods.Entry(store.KeyOf(pod))
			found = found || entry.Fixture
			pods.Release(entry)
		}
		if !found {
			return errors.New("sim: HandOver: the selectors pick no fixture pod")
		}
		return nil
	})
}

func (c *Cluster) needKubelets() error {
	if c.kubelets == nil {
		return errors.New("the cluster is API-only, so it has no kubelets")
	}
	return nil
}
