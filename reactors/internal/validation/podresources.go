package validation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Resources that are standard, but not for containers: those that are counted, and the others.
var (
	podForeignCounts = []corev1.ResourceName{
		"pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps", "persistentvolumeclaims",
		"services.nodeports", "services.loadbalancers",
	}
	podForeignAmounts = []corev1.ResourceName{
		"storage", "requests.cpu", "requests.memory", "requests.storage", "requests.ephemeral-storage",
		"limits.cpu", "limits.memory", "limits.ephemeral-storage",
	}
)

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isForeignResource reports whether a resource has a domain other than Kubernetes' own.
func isForeignResource(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// isExtendedPodResource reports whether a resource is foreign and a quota could name it.
func isExtendedPodResource(name corev1.ResourceName) bool {
	return isForeignResource(name) && !strings.HasPrefix(string(name), corev1.DefaultResourceRequestsPrefix) &&
		len(content.IsLabelKey(corev1.DefaultResourceRequestsPrefix+string(name))) == 0
}

// podQuantity formats a copy, since String writes to its receiver.
func podQuantity(q resource.Quantity) string { return q.String() }

func isFractionalQuantity(q resource.Quantity) bool { return !q.RoundUp(0) }

// resources checks the requirements of a container or, if whole, of a pod.
func (c *podCheck) resources(at podPath, r *corev1.ResourceRequirements, whole bool) {
	limits, requests, buffer := at.child("limits"), at.child("requests"), make([]corev1.ResourceName, 0, 4)
	var hugePages, cpuOrMemory bool
	each := func(list podPath, name corev1.ResourceName, quantity resource.Quantity) {
		hugePages = hugePages || isHugePages(name)
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
			cpuOrMemory = true
		} else {
			c.resourceName(list.key(string(name)), name, whole)
		}
		c.quantity(list.key(string(name)), name, quantity)
	}
	for _, name := range keysInOrder(buffer, r.Limits) {
		each(limits, name, r.Limits[name])
	}
	for _, name := range keysInOrder(buffer, r.Requests) {
		request := r.Requests[name]
		each(requests, name, request)
		exact := isHugePages(name) || isForeignResource(name)
		switch limit, limited := r.Limits[name]; {
		case exact && !limited:
			c.add(field.Required(limits.Path, "Limit must be set for non overcommitable resources"))
		case exact && request.Cmp(limit) != 0:
			c.invalid(requests, podQuantity(request), fmt.Sprintf("must be equal to %s limit of %s", name, podQuantity(limit)))
		case limited && request.Cmp(limit) > 0:
			c.invalid(requests, podQuantity(request), fmt.Sprintf("must be less than or equal to %s limit of %s", name, podQuantity(limit)))
		}
	}
	c.forbid(hugePages && !cpuOrMemory, at, "HugePages require cpu or memory")
	c.claimUses(at.child("claims"), r.Claims)
}

func (c *podCheck) resourceName(at podPath, name corev1.ResourceName, whole bool) {
	before, text := len(c.errs), string(name)
	c.qualifiedName(at, text)
	if len(c.errs) == before && !isResourceName(name) && !slices.Contains(podForeignCounts, name) && !slices.Contains(podForeignAmounts, name) &&
		!strings.HasPrefix(text, corev1.ResourceRequestsHugePagesPrefix) {
		c.invalid(at, text, "must be a standard resource type or fully qualified")
	}
	switch {
	case whole:
		if len(c.errs) == before && !isHugePages(name) {
			podEnum(c, at, &name, corev1.ResourceCPU, corev1.ResourceHugePagesPrefix, corev1.ResourceMemory)
		}
	case !isResourceName(name):
		c.invalid(at, text, "must be a standard resource for containers")
	case isForeignResource(name) && !isExtendedPodResource(name):
		c.invalid(at, text, "doesn't follow extended resource name standard")
	}
}

func (c *podCheck) quantity(at podPath, name corev1.ResourceName, q resource.Quantity) {
	if q.Sign() < 0 {
		c.invalid(at, podQuantity(q), "must be greater than or equal to 0")
	}
	if name != corev1.ResourceCPU && isFractionalQuantity(q) && (isExtendedPodResource(name) || slices.Contains(podForeignCounts, name)) {
		c.invalid(at, podQuantity(q), "must be an integer")
	}
	if size, ok := strings.CutPrefix(string(name), corev1.ResourceHugePagesPrefix); ok {
		page, err := resource.ParseQuantity(size)
		if err != nil || page.Value() <= 0 || isFractionalQuantity(page) || q.Value()%page.Value() != 0 {
			c.invalid(at, podQuantity(q), fmt.Sprintf("%s is not positive integer multiple of %s", podQuantity(q), name))
		}
	}
}

// podResources checks the requirements of the whole pod, which must cover those of its containers.
func (c *podCheck) podResources(at podPath) {
	r := c.spec.Resources
	if r == nil {
		return
	}
	if c.runsOn(corev1.Windows) {
		c.add(field.Forbidden(at.Path, "may not be set for a windows pod"))
		return
	}
	c.forbid(len(r.Claims) > 0, at.child("claims"), "claims may not be set for Resources at pod-level")
	c.resources(at, r, true)
	start, pod := len(c.errs), &corev1.Pod{Spec: *c.spec}
	covers := func(side string, own corev1.ResourceList, name corev1.ResourceName, sum resource.Quantity) {
		if quantity, ok := own[name]; ok && sum.Cmp(quantity) > 0 {
			c.invalid(at.child(side).key(string(name)), podQuantity(quantity), fmt.Sprintf("must be greater than or equal to aggregate container %s of %s", side, podQuantity(sum)))
		}
	}
	for name, sum := range resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}) {
		covers("requests", r.Requests, name, sum)
	}
	for name, sum := range resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if isHugePages(name) {
			covers("limits", r.Limits, name, sum)
		}
	}
	for i := range c.spec.Containers {
		for name, limit := range c.spec.Containers[i].Resources.Limits {
			if most, ok := r.Limits[name]; ok && limit.Cmp(most) > 0 {
				c.invalid(at.child("containers").index(i).key(string(name)).child("limits"), podQuantity(limit), "must be less than or equal to pod limits of "+podQuantity(most))
			}
		}
	}
	c.sortFrom(start)
}

func (c *podCheck) resourceClaims(list podPath) {
	for i, claim := range c.spec.ResourceClaims {
		at := list.index(i)
		if claim.Name != "" && hasPodClaim(c.spec.ResourceClaims[:i], claim.Name) {
			c.add(field.Duplicate(at.child("name").Path, claim.Name))
		} else if c.require(claim.Name != "", at.child("name")) {
			c.dnsLabel(at.child("name"), claim.Name)
		}
		switch countSet(claim.ResourceClaimName != nil, claim.ResourceClaimTemplateName != nil) {
		case 0:
			c.add(field.Invalid(at.Path, internalJSON(claim), "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"))
		case 2:
			c.add(field.Invalid(at.Path, internalJSON(claim), "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"))
		}
		if claim.ResourceClaimName != nil {
			c.subdomain(at.child("resourceClaimName"), *claim.ResourceClaimName)
		}
		if claim.ResourceClaimTemplateName != nil {
			c.subdomain(at.child("resourceClaimTemplateName"), *claim.ResourceClaimTemplateName)
		}
	}
}

func hasPodClaim(claims []corev1.PodResourceClaim, name string) bool {
	return slices.ContainsFunc(claims, func(claim corev1.PodResourceClaim) bool { return claim.Name == name })
}

// claimUses checks that a container uses only the pod's claims, and no request of one twice.
func (c *podCheck) claimUses(list podPath, uses []corev1.ResourceClaim) {
	for i, use := range uses {
		at := list.index(i)
		if !c.require(use.Name != "", at) {
			continue
		}
		if slices.ContainsFunc(uses[:i], func(u corev1.ResourceClaim) bool { return u.Name == use.Name && (u.Request == "" || use.Request == "") }) {
			c.add(field.Duplicate(at.Path, use.Name))
		} else if use.Request != "" {
			c.dnsLabel(at.child("request"), use.Request)
			if slices.Contains(uses[:i], use) {
				c.add(field.Duplicate(at.Path, use.Name+"/"+use.Request))
			}
		}
		if !hasPodClaim(c.spec.ResourceClaims, use.Name) {
			err := field.NotFound(at.Path, use.Name)
			err.Detail = "must be one of the names in pod.spec.resourceClaims" + c.claimNames()
			c.add(err)
		}
	}
}

func (c *podCheck) claimNames() string {
	var names []string
	for _, claim := range c.spec.ResourceClaims {
		if claim.Name != "" {
			names = append(names, claim.Name)
		}
	}
	if len(names) == 0 {
		return " which is empty"
	}
	slices.Sort(names)
	return ": " + strings.Join(slices.Compact(names), ", ")
}

// isResourceName reports whether a resource is standard for containers, or has a domain.
func isResourceName(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		isHugePages(name) || strings.Contains(string(name), "/")
}
