package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/quota"
)

// Charge holds a write against the status of its namespace's quotas, after every other rule and hook. It
// returns shallow copies of those that it uses more of, to be stored with it. For a create, old is nil.
func (c *Chain) Charge(resource *kinds.Resource, obj, old kinds.Object, now time.Time) (charged []*corev1.ResourceQuota, err error) {
	if c.quotas.Len() == 0 || obj.GetNamespace() == "" || old != nil && !mayGrow(obj, old) {
		return nil, nil
	}
	var exceeded error // a quota that cannot judge the object speaks before one that is full
	for _, q := range store.Sort(c.quotas.List(store.Query{Namespace: obj.GetNamespace()})) {
		names := quota.Names(resource, q.Status.Hard)
		if len(names) == 0 || !quota.Covers(q, obj) {
			continue
		}
		if err := judgeable(q, obj, names); err != nil {
			return nil, forbidden(resource, obj, err)
		}
		cost := quota.Cost(obj, names, now)
		if old != nil && quota.Covers(q, old) {
			quota.Subtract(cost, quota.Cost(old, names, now))
		}
		names = slices.DeleteFunc(names, func(name corev1.ResourceName) bool { amount := cost[name]; return amount.Sign() <= 0 })
		if len(names) > 0 && exceeded == nil {
			q, exceeded = spend(q, cost, names)
			charged = append(charged, q)
		}
	}
	if exceeded != nil {
		return nil, forbidden(resource, obj, exceeded)
	}
	return charged, nil
}

// mayGrow is true of the updates that quotas look at.
func mayGrow(obj, old kinds.Object) bool {
	switch obj := obj.(type) {
	case *corev1.Pod:
		return quota.HasDeadline(obj) != quota.HasDeadline(old.(*corev1.Pod))
	case *corev1.Service, *corev1.PersistentVolumeClaim:
		return true
	}
	return false
}

func judgeable(q *corev1.ResourceQuota, obj kinds.Object, names []corev1.ResourceName) error {
	if pod, ok := obj.(*corev1.Pod); ok && !resourcehelper.IsPodLevelResourcesSet(pod) {
		if missing := unspecified(pod, names); len(missing) > 0 {
			return fmt.Errorf("failed quota: %s: must specify %s", q.Name, strings.Join(missing, "; "))
		}
	}
	if slices.ContainsFunc(names, func(name corev1.ResourceName) bool { _, known := q.Status.Used[name]; return !known }) {
		return fmt.Errorf("status unknown for quota: %s, resources: %s", q.Name, join(names, func(name corev1.ResourceName) string { return string(name) }))
	}
	return nil
}

// unspecified names, for each limited sort of CPU and memory, the containers that do not say what they need.
func unspecified(pod *corev1.Pod, names []corev1.ResourceName) (missing []string) {
	for _, name := range names {
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), corev1.DefaultResourceRequestsPrefix), "limits.")
		if bare != string(corev1.ResourceCPU) && bare != string(corev1.ResourceMemory) {
			continue
		}
		var silent []string
		for c := range podstate.Containers(&pod.Spec) {
			given := c.Resources.Requests
			if isLimit {
				given = c.Resources.Limits
			}
			if _, has := given[corev1.ResourceName(bare)]; !has {
				silent = append(silent, c.Name)
			}
		}
		if slices.Sort(silent); len(silent) > 0 {
			missing = append(missing, fmt.Sprintf("%s for: %s", name, strings.Join(silent, ",")))
		}
	}
	return missing
}

// spend adds the named parts of cost to the quota's use.
func spend(q *corev1.ResourceQuota, cost corev1.ResourceList, names []corev1.ResourceName) (*corev1.ResourceQuota, error) {
	next := *q
	next.Status.Used = maps.Clone(q.Status.Used)
	for _, name := range names {
		quota.Add(next.Status.Used, corev1.ResourceList{name: cost[name]})
	}
	over := slices.DeleteFunc(names, func(name corev1.ResourceName) bool {
		used := next.Status.Used[name]
		return used.Cmp(q.Status.Hard[name]) <= 0
	})
	if len(over) == 0 {
		return &next, nil
	}
	amounts := func(list corev1.ResourceList) string {
		return join(over, func(name corev1.ResourceName) string {
			amount := list[name]
			return string(name) + "=" + amount.String()
		})
	}
	return nil, fmt.Errorf("exceeded quota: %s, requested: %s, used: %s, limited: %s", q.Name, amounts(cost), amounts(q.Status.Used), amounts(q.Status.Hard))
}

func join(names []corev1.ResourceName, text func(corev1.ResourceName) string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = text(name)
	}
	return strings.Join(parts, ",")
}
