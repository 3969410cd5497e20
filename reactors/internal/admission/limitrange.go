package admission

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

const limitRangerAnnotation = "kubernetes.io/limit-ranger"

// limitRangesIn returns a namespace's LimitRanges by name, with their defaults.
func (c *Chain) limitRangesIn(namespace string) []*corev1.LimitRange {
	if c.limitRanges.Len() == 0 {
		return nil
	}
	ranges := store.Sort(c.limitRanges.List(store.Query{Namespace: namespace}))
	for i, limits := range ranges {
		if isFixture(c.limitRanges.Table, limits) {
			ranges[i] = defaults.Copy(limits)
		}
	}
	return ranges
}

// defaultResources gives containers the requests and limits that they leave out, and says so in an annotation.
func (c *Chain) defaultResources(pod *corev1.Pod) {
	for _, limits := range c.limitRangesIn(pod.Namespace) {
		for _, item := range limits.Spec.Limits {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			notes := slices.Concat(fillContainers(pod.Spec.Containers, false, &item), fillContainers(pod.Spec.InitContainers, true, &item))
			if len(notes) > 0 {
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, limitRangerAnnotation, "LimitRanger plugin set: "+strings.Join(notes, "; "))
			}
		}
	}
}

func fillContainers(containers []corev1.Container, isInit bool, item *corev1.LimitRangeItem) (notes []string) {
	for i := range containers {
		c := &containers[i]
		note := func(what string, added []string) {
			if slices.Sort(added); len(added) > 0 {
				notes = append(notes, fmt.Sprintf("%s %s for %s", strings.Join(added, ", "), what, describeContainer(c.Name, isInit)))
			}
		}
		note("request", defaults.FillResources(&c.Resources.Requests, item.DefaultRequest))
		note("limit", defaults.FillResources(&c.Resources.Limits, item.Default))
	}
	return notes
}

// podWithinLimits checks a new pod, or one that is resized.
func (c *Chain) podWithinLimits(pod, old *corev1.Pod) error {
	ranges := c.limitRangesIn(pod.Namespace)
	if len(ranges) == 0 {
		return nil
	}
	containers := containerResources(pod)
	if old != nil && equality.Semantic.DeepEqual(containers, containerResources(old)) {
		return nil
	}
	return firstBreach(ranges, func(item *corev1.LimitRangeItem) (errs []error) {
		switch item.Type {
		case corev1.LimitTypeContainer:
			for _, r := range containers {
				errs = append(errs, usage{item.Type, r.Requests, r.Limits}.breaches(item)...)
			}
		case corev1.LimitTypePod:
			opts := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
			errs = usage{item.Type, resourcehelper.PodRequests(pod, opts), resourcehelper.PodLimits(pod, opts)}.breaches(item)
		}
		return errs
	})
}

func containerResources(pod *corev1.Pod) (all []corev1.ResourceRequirements) {
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		all = append(all, c.Resources)
	}
	return all
}

// claimWithinLimits checks every version of a claim until it is deleted. Only its requests count.
func (c *Chain) claimWithinLimits(claim *corev1.PersistentVolumeClaim) error {
	if claim.DeletionTimestamp != nil {
		return nil
	}
	return firstBreach(c.limitRangesIn(claim.Namespace), func(item *corev1.LimitRangeItem) []error {
		if item.Type != corev1.LimitTypePersistentVolumeClaim {
			return nil
		}
		u := usage{kind: item.Type, requests: claim.Spec.Resources.Requests}
		return slices.Concat(eachBound(item.Min, u.underMinimum), eachBound(item.Max, u.overMaximum))
	})
}

// firstBreach returns all that check finds against the first range that has a complaint.
func firstBreach(ranges []*corev1.LimitRange, check func(*corev1.LimitRangeItem) []error) error {
	for _, limits := range ranges {
		var errs []error
		for i := range limits.Spec.Limits {
			errs = append(errs, check(&limits.Spec.Limits[i])...)
		}
		if len(errs) > 0 {
			return utilerrors.NewAggregate(errs)
		}
	}
	return nil
}

// A usage is what one container, pod or claim asks for.
type usage struct {
	kind             corev1.LimitType
	requests, limits corev1.ResourceList
}

func (u usage) breaches(item *corev1.LimitRangeItem) []error {
	return slices.Concat(eachBound(item.Min, u.underMinimum), eachBound(item.Max, u.overMaximum), eachBound(item.MaxLimitRequestRatio, u.overRatio))
}

func eachBound(bounds corev1.ResourceList, check func(corev1.ResourceName, resource.Quantity) error) (errs []error) {
	for _, name := range slices.Sorted(maps.Keys(bounds)) {
		if err := check(name, bounds[name]); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func (u usage) underMinimum(name corev1.ResourceName, bound resource.Quantity) error {
	request, requested := u.requests[name]
	limit, limited := u.limits[name]
	var breach string
	switch {
	case !requested:
		breach = ".  No request is specified"
	case request.Cmp(bound) < 0:
		breach = ", but request is " + request.String()
	case limited && limit.Cmp(bound) < 0:
		breach = ", but limit is " + limit.String()
	default:
		return nil
	}
	return fmt.Errorf("minimum %s usage per %s is %s%s", name, u.kind, &bound, breach)
}

func (u usage) overMaximum(name corev1.ResourceName, bound resource.Quantity) error {
	request, requested := u.requests[name]
	limit, limited := u.limits[name]
	var breach string
	switch isClaim := u.kind == corev1.LimitTypePersistentVolumeClaim; {
	case isClaim && !requested:
		breach = ".  No request is specified"
	case !isClaim && !limited:
		breach = ".  No limit is specified"
	case limited && limit.Cmp(bound) > 0:
		breach = ", but limit is " + limit.String()
	case requested && request.Cmp(bound) > 0:
		breach = ", but request is " + request.String()
	default:
		return nil
	}
	return fmt.Errorf("maximum %s usage per %s is %s%s", name, u.kind, &bound, breach)
}

func (u usage) overRatio(name corev1.ResourceName, bound resource.Quantity) error {
	// Whole thousandths keep a ratio that is just at the bound from rounding past it.
	millis := func(q resource.Quantity) float64 { return math.Round(q.AsApproximateFloat64() * 1000) }
	var breach string
	switch request, limit := millis(u.requests[name]), millis(u.limits[name]); {
	case request == 0:
		breach = "no request is specified or request is 0"
	case limit == 0:
		breach = "no limit is specified or limit is 0"
	case limit*1000 > request*millis(bound):
		breach = fmt.Sprintf("provided ratio is %f", limit/request)
	default:
		return nil
	}
	return fmt.Errorf("%s max limit to request ratio per %s is %s, but %s", name, u.kind, &bound, breach)
}
