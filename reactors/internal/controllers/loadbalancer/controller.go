// Package loadbalancer plays the cloud controller that gives Services of type LoadBalancer an address.
package loadbalancer

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

const (
	actor     = "service-controller"
	finalizer = "service.kubernetes.io/load-balancer-cleanup"
	// poolSize is the number of addresses in 198.18.0.0/15, which is set aside for benchmarks, less the first and the last.
	poolSize = 1<<17 - 2
)

type controller struct {
	engine   *engine.Engine
	client   engine.Client
	services store.View[*corev1.Service]
	queue    *loop.Queue[store.Key]
	taken    *store.Claims[string]
	latest   int                           // the offset of the latest address from the pool
	seen     map[store.Key]*corev1.Service // each Service that has a load balancer, as it was last ensured
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{engine: e, client: e.Client(actor), services: store.ViewOf[*corev1.Service](e.Store), seen: map[store.Key]*corev1.Service{}}
	c.taken = store.CountClaims(c.services, func(svc *corev1.Service) (ips []string) {
		for _, ingress := range svc.Status.LoadBalancer.Ingress {
			ips = append(ips, ingress.IP)
		}
		return ips
	})
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	c.services.OnChange(func(old, svc *corev1.Service, entry *store.Entry) {
		key := store.KeyOf(entry.Object)
		switch {
		case svc == nil:
			delete(c.seen, key)
		case old == nil && entry.Fixture && wanted(svc) && len(svc.Status.LoadBalancer.Ingress) > 0:
			c.seen[key] = svc // it came with a load balancer
		case entry.Writer != actor && (wanted(svc) || c.seen[key] != nil || slices.Contains(svc.Finalizers, finalizer)):
			c.queue.Add(key)
		}
	})
}

// wanted is false of a Service with a class, which is for some other controller.
func wanted(svc *corev1.Service) bool {
	return servicespec.LoadBalancer(svc) && svc.Spec.LoadBalancerClass == nil
}

func (c *controller) sync(key store.Key) (err error) {
	svc, old := c.services.Get(key), c.seen[key]
	switch {
	case svc == nil:
	case wanted(svc) && svc.DeletionTimestamp == nil:
		if _, valid := workload.Get(c.engine, c.services, key); valid && (old == nil || c.reportChange(old, svc)) {
			err = c.ensure(svc)
		}
	case old != nil || svc.Spec.LoadBalancerClass == nil && slices.Contains(svc.Finalizers, finalizer):
		if old != nil && !wanted(svc) {
			c.reportChange(old, svc)
		}
		err = c.release(svc)
	}
	if err != nil {
		c.client.Warning(svc, "SyncLoadBalancerFailed", "Error syncing load balancer: "+err.Error())
	}
	return err
}

// reportChange reports whether the load balancer has to follow a change, and records the event that some changes get.
func (c *controller) reportChange(old, svc *corev1.Service) bool {
	was, spec := &old.Spec, &svc.Spec
	for _, field := range [...]struct{ reason, from, to string }{
		{"Type", string(was.Type), string(spec.Type)},
		{"LoadBalancerSourceRanges", fmt.Sprint(was.LoadBalancerSourceRanges), fmt.Sprint(spec.LoadBalancerSourceRanges)},
		{"LoadbalancerIP", was.LoadBalancerIP, spec.LoadBalancerIP},
		{"ExternalTrafficPolicy", string(was.ExternalTrafficPolicy), string(spec.ExternalTrafficPolicy)},
	} {
		if field.from != field.to {
			c.client.Normal(svc, field.reason, field.from+" -> "+field.to)
			return true
		}
	}
	return !kinds.Equal(was.Ports, spec.Ports) || was.SessionAffinity != spec.SessionAffinity || !slices.Equal(was.ExternalIPs, spec.ExternalIPs) ||
		!maps.Equal(old.Annotations, svc.Annotations) || len(svc.Status.LoadBalancer.Ingress) == 0
}

// ensure keeps an address that somebody else wrote, unless the Service asks for another.
func (c *controller) ensure(svc *corev1.Service) error {
	c.client.Normal(svc, "EnsuringLoadBalancer", "Ensuring load balancer")
	if !slices.Contains(svc.Finalizers, finalizer) {
		svc = svc.DeepCopy()
		svc.Finalizers = append(svc.Finalizers, finalizer)
		if err := c.client.Update(svc); err != nil {
			return fmt.Errorf("failed to add load balancer cleanup finalizer: %w", err)
		}
	}
	next, ingress, asked := *svc, svc.Status.LoadBalancer.Ingress, svc.Spec.LoadBalancerIP
	moves := len(ingress) == 0 || asked != "" && asked != ingress[0].IP
	if moves {
		ip, err := c.allocate(asked)
		if err != nil {
			return fmt.Errorf("failed to ensure load balancer: %w", err)
		}
		next.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip, IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)}}
	}
	if c.client.Normal(svc, "EnsuredLoadBalancer", "Ensured load balancer"); moves {
		c.client.UpdateStatus(&next)
	}
	c.seen[store.KeyOf(svc)] = &next
	return nil
}

// allocate returns the address that was asked for or, if none was, the next free one.
func (c *controller) allocate(asked string) (string, error) {
	if asked != "" {
		if _, err := netip.ParseAddr(asked); err != nil || c.taken.Taken(asked) {
			return "", fmt.Errorf("the address %q is not available", asked)
		}
		return asked, nil
	}
	for range poolSize {
		c.latest = c.latest%poolSize + 1
		if ip := netip.AddrFrom4([4]byte{198, 18 + byte(c.latest>>16), byte(c.latest >> 8), byte(c.latest)}).String(); !c.taken.Taken(ip) {
			return ip, nil
		}
	}
	return "", errors.New("no address is left")
}

// release lets a Service go. The API server has cleared the address of one whose type changed.
func (c *controller) release(svc *corev1.Service) error {
	key := store.KeyOf(svc)
	if c.seen[key] != nil {
		c.client.Normal(svc, "DeletingLoadBalancer", "Deleting load balancer")
		delete(c.seen, key)
	}
	if slices.Contains(svc.Finalizers, finalizer) {
		svc = svc.DeepCopy()
		svc.Finalizers = slices.DeleteFunc(svc.Finalizers, func(f string) bool { return f == finalizer })
		if err := c.client.Update(svc); err != nil {
			return fmt.Errorf("failed to remove load balancer cleanup finalizer: %w", err)
		}
	}
	c.client.Normal(svc, "DeletedLoadBalancer", "Deleted load balancer")
	if held := c.services.Get(key); held != nil && len(held.Status.LoadBalancer.Ingress) > 0 {
		next := *held
		next.Status.LoadBalancer = corev1.LoadBalancerStatus{}
		c.client.UpdateStatus(&next)
	}
	return nil
}
