package statefulset

import (
	"cmp"
	"math/bits"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// advance fills the wanted ordinals, then deletes the surplus, then rolls. Under
// OrderedReady, each waits until the one before has nothing left to do.
func (c *controller) advance(r *roster, status *appsv1.StatefulSetStatus) error {
	if err := c.fill(r); err != nil || r.ordered() && len(r.due) > 0 {
		return err
	}
	if waiting, err := c.shrink(r); err != nil || waiting || !r.rolls() {
		return err
	}
	return c.roll(r, status)
}

// fill visits the ordinals that are due, from the lowest.
func (c *controller) fill(r *roster) (failure error) {
	for ordinal, end := r.nextDue(r.first), r.end; ordinal < end; ordinal = r.nextDue(ordinal + 1) {
		done, err := c.visit(r, ordinal)
		if done && err == nil {
			r.due.remove(ordinal)
		} else if r.ordered() {
			return err
		}
		if err != nil {
			failure, end = cmp.Or(failure, err), min(end, r.first+batchEnd(ordinal-r.first))
		}
	}
	return failure
}

// batchEnd returns where a failure at the i'th pod stops a Parallel set. The real controller
// takes pods in batches of 1, 2, 4 and so on up to 500, and ends with a batch that failed.
func batchEnd(i int) int {
	const doubling, largest = 511, 500
	if i < doubling {
		return 1<<bits.Len(uint(i+1)) - 1
	}
	return i + largest - (i-doubling)%largest
}

// visit does what one wanted ordinal needs. It is done if only a change can give it more
// to do, and the ordinals above need not wait.
func (c *controller) visit(r *roster, ordinal int) (done bool, err error) {
	m := r.members[ordinal]
	switch {
	case m == nil:
		if r.unrolled.add(ordinal); c.claimsAreDoomed(r, ordinal) {
			return false, nil
		}
		return !r.ordered(), c.createPod(r, ordinal)
	case podstate.Finished(m.pod) && m.terminating():
		return !r.ordered(), nil
	case podstate.Finished(m.pod):
		return false, c.deletePod(r, m.pod)
	case m.pod.Status.Phase == corev1.PodPending:
		if err := c.createClaims(r, m.pod.Name); err != nil {
			return false, err
		}
	case r.ordered() && !m.healthy():
		return false, nil
	}
	if err := c.ownClaims(r, m.pod, ordinal); err != nil || r.ordered() && !m.healthy() {
		return false, err
	}
	return true, c.repairPod(r, m.pod, ordinal)
}

// shrink deletes the pods that are not wanted, from the highest.
func (c *controller) shrink(r *roster) (waiting bool, err error) {
	for ; len(r.unchecked) > 0; r.unchecked = r.unchecked[1:] {
		if m := r.members[r.unchecked[0]]; m != nil {
			if err := c.ownClaims(r, m.pod, r.unchecked[0]); err != nil {
				return true, err
			}
		}
	}
	for len(r.surplus) > 0 {
		ordinal := r.surplus.highest()
		m := r.members[ordinal]
		if r.ordered() && !m.available && r.unhealthy > 1 {
			return true, nil // an unhealthy pod goes only if it is the lowest such
		}
		if !m.terminating() {
			err = c.deletePod(r, m.pod)
		}
		if err != nil || r.ordered() {
			return true, err
		}
		r.surplus.remove(ordinal)
	}
	return false, nil
}

// roll deletes the highest outdated pod in the partition, once all above it are healthy.
func (c *controller) roll(r *roster, status *appsv1.StatefulSetStatus) error {
	for len(r.unrolled) > 0 && r.rolled(r.unrolled.highest()) {
		r.unrolled.remove(r.unrolled.highest())
	}
	if len(r.unrolled) == 0 {
		return nil
	}
	ordinal := r.unrolled.highest()
	if rolling := r.set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && ordinal < r.first+int(*rolling.Partition) {
		return nil
	}
	m := r.members[ordinal]
	if m == nil || m.revision == r.update || m.terminating() {
		return nil
	}
	err := c.deletePod(r, m.pod)
	if err == nil && m.revision == r.current {
		status.CurrentReplicas = max(0, status.CurrentReplicas-1)
	}
	return err
}
