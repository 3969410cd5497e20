// Package ephemeralvolume is the controller that makes the claims of pods' generic ephemeral volumes.
package ephemeralvolume

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/volumestate"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const actor = "ephemeral_volume"

type controller struct {
	client engine.Client
	pods   store.View[*corev1.Pod]
	claims store.View[*corev1.PersistentVolumeClaim]
	queue  *loop.Queue[store.Key]
	users  volumestate.Index[store.Key] // pods, by claim
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{client: e.Client(actor), pods: store.ViewOf[*corev1.Pod](e.Store), claims: store.ViewOf[*corev1.PersistentVolumeClaim](e.Store)}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	workload.RetryEarly(e, c.queue)
	c.pods.OnChange(func(old, pod *corev1.Pod, _ *store.Entry) {
		if old == nil || pod == nil || old == pod { // a pod's volumes do not change, but a fixture may be released
			c.file(old, false)
			c.file(pod, true)
		}
	})
	c.claims.OnChange(func(old, claim *corev1.PersistentVolumeClaim, _ *store.Entry) {
		if claim == nil {
			for _, pod := range c.users.Get(store.KeyOf(old)) {
				c.queue.Add(pod)
			}
		}
	})
}

func (c *controller) file(pod *corev1.Pod, filed bool) {
	for claim, v := range volumestate.ClaimsOf(pod) {
		if v.Ephemeral != nil {
			c.users.Set(claim, store.KeyOf(pod), filed)
			c.queue.Add(store.KeyOf(pod))
		}
	}
}

func (c *controller) sync(key store.Key) error {
	pod := c.pods.Get(key)
	if pod == nil || pod.DeletionTimestamp != nil || c.pods.Entry(key).Held {
		return nil
	}
	for claim, v := range volumestate.ClaimsOf(pod) {
		if v.Ephemeral == nil || v.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		if err := c.provide(pod, claim, v.Ephemeral.VolumeClaimTemplate); err != nil {
			c.client.Warning(pod, "FailedBinding", fmt.Sprintf("ephemeral volume %s: %v", v.Name, err))
			return err
		}
	}
	return nil
}

func (c *controller) provide(pod *corev1.Pod, key store.Key, template *corev1.PersistentVolumeClaimTemplate) error {
	if claim := c.claims.Get(key); claim != nil {
		return ephemeral.VolumeIsForPod(pod, claim)
	}
	template = template.DeepCopy()
	if err := c.client.Create(&corev1.PersistentVolumeClaim{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{workload.ControllerRef(pod)},
	}}); err != nil {
		return fmt.Errorf("create PVC %s: %w", key.Name, err)
	}
	return nil
}
