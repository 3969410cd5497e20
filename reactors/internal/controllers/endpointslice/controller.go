// Package endpointslice is the controller that lists a Service's pods in EndpointSlices.
package endpointslice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/backends"
	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

const (
	actor   = "endpoint-slice-controller"
	manager = "endpointslice-controller.k8s.io"
)

type controller struct {
	engine   *engine.Engine
	client   engine.Client
	queue    *loop.Queue[store.Key]
	pods     store.View[*corev1.Pod]
	nodes    store.View[*corev1.Node]
	follower *backends.Follower
	slices   backends.Slices
	rosters  map[store.Key]*roster
}

// A roster has the endpoints that one Service should have, and where they are.
type roster struct {
	wanted   map[string]*member // by the pod's name, as are the next two
	placed   map[string]string  // the name of the slice
	nodeless map[string]string  // the node that does not exist
	// trusted is true if the slices are as the latest sync left them, so that only those of changed pods need a look.
	trusted bool
	stirred bool // something has happened that is not yet written
}

// Start adds the controller to e. It reacts to a change after about delay.
func Start(e *engine.Engine, delay time.Duration) {
	c := &controller{
		engine: e, client: e.Client(actor), rosters: map[store.Key]*roster{},
		pods: store.ViewOf[*corev1.Pod](e.Store), nodes: store.ViewOf[*corev1.Node](e.Store),
	}
	c.queue = loop.NewRetryQueue(e.Loop, actor, delay, c.sync)
	workload.RetryEarly(e, c.queue)
	c.follower = backends.Follow(e, c.queue)
	c.slices = backends.ManageSlices(e, actor, manager, c.queue, func(key store.Key) bool {
		if r := c.rosters[key]; r != nil {
			r.trusted, r.stirred = false, true
		}
		return c.rosters[key] != nil
	})
	c.nodes.OnChange(c.nodeChanged)
}

// nodeChanged causes a sync only for a new node. As on a real cluster, other changes show at the next one.
func (c *controller) nodeChanged(old, node *corev1.Node, entry *store.Entry) {
	if len(c.rosters) == 0 || old != nil && node != nil && zoneOf(old) == zoneOf(node) {
		return
	}
	for _, pod := range c.pods.List(store.Query{Node: entry.Object.GetName()}) {
		for _, key := range c.follower.Revisit(pod) {
			if old == nil {
				c.queue.Add(key)
			}
		}
	}
}

func (c *controller) sync(key store.Key) error {
	round := c.follower.Take(key)
	if round == nil {
		delete(c.rosters, key)
		return nil
	}
	r, svc := c.rosters[key], round.Service
	if r == nil || round.All {
		r = &roster{wanted: map[string]*member{}, placed: map[string]string{}, nodeless: map[string]string{}, stirred: r != nil && r.stirred}
		c.rosters[key] = r
		c.warnOfTopology(svc)
	}
	changed, existing := c.follow(r, round), c.slices.Of(key)
	if r.stirred = r.stirred || round.Stirred; !r.stirred && slices.ContainsFunc(existing, c.slices.Untouched) {
		r.trusted = false
		return nil
	}
	plan := r.plan(svc, c.labelsOf(svc), existing, changed)
	for _, slice := range slices.Concat(plan.Create, plan.Update) {
		slice.Annotations = round.Annotate(slice.Annotations)
	}
	err := c.slices.Carry(plan, svc)
	r.record(plan)
	r.trusted, r.stirred = err == nil && svc.DeletionTimestamp == nil, err != nil
	c.report(svc, r, err)
	return err
}

// follow brings the wanted endpoints up to date, and returns the names of the pods whose endpoint changed.
func (c *controller) follow(r *roster, round *backends.Round) sets.Set[string] {
	changed := sets.Set[string]{}
	for _, change := range round.Changes {
		delete(r.nodeless, change.Name)
		var m *member
		if pod := change.Pod; pod != nil {
			node := c.nodes.Get(store.Key{Name: pod.Spec.NodeName})
			if node != nil || round.Service.Spec.PublishNotReadyAddresses || c.pods.Entry(store.KeyOf(pod)).Fixture {
				m = newMember(pod, round.Service, zoneOf(node))
			} else {
				r.nodeless[pod.Name] = pod.Spec.NodeName
			}
		}
		if m != nil {
			r.wanted[change.Name] = m
		} else if delete(r.wanted, change.Name); r.placed[change.Name] == "" {
			continue
		}
		changed.Insert(change.Name)
	}
	return changed
}

// report records what went wrong. Pods that lack a node need no retry, since its arrival causes a sync.
func (c *controller) report(svc *corev1.Service, r *roster, err error) {
	const mostNamed = 10
	var errs []error
	for _, pod := range slices.Sorted(maps.Keys(r.nodeless))[:min(len(r.nodeless), mostNamed)] {
		errs = append(errs, fmt.Errorf("skipping Pod %s for Service %s: Node %s Not Found", pod, store.KeyOf(svc), r.nodeless[pod]))
	}
	if all := utilerrors.NewAggregate(append(errs, err)); all != nil {
		c.client.Warning(svc, "FailedToUpdateEndpointSlices", fmt.Sprintf("Error updating Endpoint Slices for Service %s: %v", store.KeyOf(svc), all))
	}
}

func (c *controller) labelsOf(svc *corev1.Service) labels.Set {
	set := labels.Merge(svc.Labels, c.slices.Labels(svc.Name))
	if delete(set, corev1.IsHeadlessService); svc.Spec.ClusterIP == corev1.ClusterIPNone {
		set[corev1.IsHeadlessService] = ""
	}
	return set
}

func (c *controller) warnOfTopology(svc *corev1.Service) {
	for _, key := range [...]string{corev1.AnnotationTopologyMode, "service.kubernetes.io/topology-aware-hints"} {
		if strings.EqualFold(svc.Annotations[key], "auto") {
			c.engine.WarnAbout(svc, "metadata.annotations["+key+"]", "it is ignored: hints come only from spec.trafficDistribution")
		}
	}
}

func zoneOf(node *corev1.Node) string {
	if node == nil {
		return ""
	}
	return node.Labels[corev1.LabelTopologyZone]
}
