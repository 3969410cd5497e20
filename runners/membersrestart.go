package runners

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

const (
	// restartAnnotation holds a StatefulSet's replicas while a restart has it at zero.
	restartAnnotation = "runners.fakecluster.io/restart-replicas"
	// rescueTimeout bounds the one call that puts back the replicas of a restart that failed.
	rescueTimeout = 10 * time.Second
)

// Restart scales the StatefulSet to zero, waits until its pods are gone, scales it back and waits until they are Ready.
// If that fails half way, it still tries to scale it back, and if it is killed, the next Restart does.
// Where scaling down would delete the claims, by persistentVolumeClaimRetentionPolicy, it deletes all the pods at once instead.
func (m *Members) Restart(ctx context.Context) error {
	return m.do(ctx, "restart", func(set *appsv1.StatefulSet) error {
		restart := m.scaleDownAndUp
		if policy := set.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
			restart = m.replacePods
		}
		if err := restart(ctx, set); err != nil {
			return err
		}
		return m.awaitReady(ctx, set)
	})
}

func (m *Members) scaleDownAndUp(ctx context.Context, set *appsv1.StatefulSet) error {
	size := memberCount(set)
	if noted, err := strconv.ParseUint(set.Annotations[restartAnnotation], 10, 31); err == nil && size == 0 {
		size = int(noted)
	}
	err := during(m.config.insist(ctx, func(ctx context.Context) error {
		return m.setReplicas(ctx, set, 0, ptr.To(strconv.Itoa(size)))
	}), "scale to 0")
	if err == nil {
		err = m.awaitNone(ctx, set)
	}
	if err == nil {
		err = m.scale(ctx, set, size)
	}
	if err == nil || errors.Is(err, ErrDeleted) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rescueTimeout)
	defer cancel()
	return errors.Join(err, during(m.setReplicas(ctx, set, size, nil), "scale back to %d", size))
}

// awaitNone keeps the controller's order, but deletes a last member that is not Ready:
// if an earlier one is not either, the controller waits for ever.
func (m *Members) awaitNone(ctx context.Context, set *appsv1.StatefulSet) error {
	return m.config.clear(ctx, func(ctx context.Context) (string, error) {
		r, err := m.read(ctx, set)
		if err != nil {
			return "", err
		}
		if ordinals := r.ordinals(); len(ordinals) > 1 && r.unobserved() == "" {
			if last := r.pods[slices.Max(ordinals)]; !memberReady(last) {
				err = deleteOnce(ctx, untyped(m.client.CoreV1().Pods(m.namespace)), last)
			}
		}
		return r.leftOver(), err
	})
}

func (m *Members) replacePods(ctx context.Context, set *appsv1.StatefulSet) error {
	old, err := m.await(ctx, set, func(*roster) string { return "" })
	if err != nil {
		return err
	}
	return m.config.clear(ctx, func(ctx context.Context) (string, error) {
		now, err := m.read(ctx, set)
		if err != nil {
			return "", err
		}
		for ordinal, pod := range now.pods {
			if was := old.pods[ordinal]; was == nil || was.UID != pod.UID {
				delete(now.pods, ordinal)
			}
		}
		return now.leftOver(), m.deletePods(ctx, now)
	})
}
