// Package endpointslicemirroring is the controller that copies the hand-made Endpoints of a Service into EndpointSlices.
//
//nolint:staticcheck // Endpoints are deprecated, but still served
package endpointslicemirroring

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	netutils "k8s.io/utils/net"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor            = "endpoint-slice-mirroring-controller"
	manager          = "endpointslicemirroring-controller.k8s.io"
	leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"
)

type controller struct {
	engine    *engine.Engine
	client    engine.Client
	services  store.View[*corev1.Service]
	endpoints store.View[*corev1.Endpoints]
	slices    backends.Slices
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{engine: e, client: e.Client(actor), services: store.ViewOf[*corev1.Service](e.Store), endpoints: store.ViewOf[*corev1.Endpoints](e.Store)}
	queue := loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	workload.RetryEarly(e, queue)
	c.slices = backends.ManageSlices(e, actor, manager, queue, func(store.Key) bool { return true })
	c.services.Subscribe(func(change store.Change) {
		if key := store.KeyOf(change.Object()); c.endpoints.Entry(key) != nil {
			queue.Add(key)
		}
	})
	c.endpoints.Subscribe(func(change store.Change) {
		if key := store.KeyOf(change.Object()); change.New == nil || !backends.SelectsPods(c.services.Get(key)) {
			queue.Add(key)
		}
	})
}

func (c *controller) sync(key store.Key) error {
	existing := c.slices.Of(key)
	svc, endpoints := c.services.Get(key), c.endpoints.Get(key)
	if svc == nil || len(svc.Spec.Selector) > 0 || endpoints == nil || !mirrored(endpoints) {
		for _, slice := range existing {
			if c.slices.Untouched(slice) && (svc == nil || endpoints == nil) {
				continue // what it mirrors may never have been loaded
			}
			if err := c.client.Delete(slice, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		return nil
	}
	endpoints, valid := workload.Get(c.engine, c.endpoints, key)
	if !valid || backends.Untouched(c.endpoints.Entry(key)) && slices.ContainsFunc(existing, c.slices.Untouched) {
		return nil
	}
	return c.slices.Carry(c.plan(endpoints, existing), endpoints)
}

func mirrored(endpoints *corev1.Endpoints) bool {
	_, isLock := endpoints.Annotations[leaderAnnotation]
	return !isLock && endpoints.Labels[discoveryv1.LabelSkipMirror] != "true" && endpoints.Namespace != ""
}

func (c *controller) plan(endpoints *corev1.Endpoints, existing []*discoveryv1.EndpointSlice) *backends.Plan {
	plan := &backends.Plan{Delete: existing}
	for _, wanted := range c.mirror(endpoints) {
		wanted.Labels = labels.Merge(endpoints.Labels, c.slices.Labels(endpoints.Name))
		annotations := maps.Clone(endpoints.Annotations)
		delete(annotations, corev1.EndpointsLastChangeTriggerTime)
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		wanted.Annotations = backends.OrNil(annotations)
		i := slices.IndexFunc(plan.Delete, func(slice *discoveryv1.EndpointSlice) bool {
			return slice.AddressType == wanted.AddressType && metav1.IsControlledBy(slice, endpoints) &&
				backends.PortsKey(backends.PortsOfSlice(slice)) == backends.PortsKey(backends.PortsOfSlice(wanted))
		})
		if i < 0 {
			plan.Create = append(plan.Create, wanted)
			continue
		}
		if old := plan.Delete[i]; !kinds.Equal(old.Endpoints, wanted.Endpoints) || !maps.Equal(old.Labels, wanted.Labels) || !maps.Equal(old.Annotations, wanted.Annotations) {
			next := backends.Refill(old, wanted.Endpoints)
			next.Labels, next.Annotations = wanted.Labels, wanted.Annotations
			plan.Update = append(plan.Update, next)
		}
		plan.Delete = slices.Delete(plan.Delete, i, i+1)
	}
	plan.Recycle(endpoints)
	return plan
}

// mirror returns a slice for each set of ports and type of address.
func (c *controller) mirror(endpoints *corev1.Endpoints) (mirrors []*discoveryv1.EndpointSlice) {
	addresses, skipped := backends.Addresses{}, 0
	for _, subset := range endpoints.DeepCopy().Subsets {
		ports := backends.PortsOfSubset(&subset)
		for i, address := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
			addresses.Add(&address, ports, i < len(subset.Addresses))
		}
	}
	for _, subset := range addresses.Subsets() {
		all, byType := slices.Concat(subset.Ready, subset.NotReady), map[discoveryv1.AddressType]*discoveryv1.EndpointSlice{}
		skipped += max(0, len(all)-backends.Capacity)
		for i, address := range all[:min(len(all), backends.Capacity)] {
			ip, addressType, ready := netutils.ParseIPSloppy(address.IP), discoveryv1.AddressTypeIPv4, i < len(subset.Ready)
			if ip.To4() == nil {
				addressType = discoveryv1.AddressTypeIPv6
			}
			if byType[addressType] == nil {
				byType[addressType] = backends.NewSlice(endpoints, addressType, subset.Ports)
				mirrors = append(mirrors, byType[addressType])
			}
			byType[addressType].Endpoints = append(byType[addressType].Endpoints, discoveryv1.Endpoint{
				Addresses: []string{ip.String()}, Conditions: discoveryv1.EndpointConditions{Ready: &ready},
				TargetRef: address.TargetRef, NodeName: address.NodeName, Hostname: backends.Optional(address.Hostname),
			})
		}
	}
	if skipped > 0 {
		c.client.Warning(endpoints, "TooManyAddressesToMirror",
			fmt.Sprintf("A max of %d addresses can be mirrored to EndpointSlices per Endpoints subset. %d addresses were skipped", backends.Capacity, skipped))
	}
	return mirrors
}
