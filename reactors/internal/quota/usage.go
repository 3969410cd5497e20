// Package quota says what objects cost a ResourceQuota, for admission and for the controller.
package quota

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

const (
	requestsPrefix = corev1.DefaultResourceRequestsPrefix
	limitsPrefix   = "limits."
	classInfix     = ".storageclass.storage.k8s.io/"
)

// Names returns, sorted, the names in hard that objects of r count toward.
func Names(r *kinds.Resource, hard corev1.ResourceList) (names []corev1.ResourceName) {
	if !r.Namespaced || !r.Stored || r.Storage() == kinds.For[*corev1.Event]() {
		return nil
	}
	count := countName(r)
	for name := range hard {
		if name == count || r.Group == "" && measures(r.Resource, string(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func countName(r *kinds.Resource) corev1.ResourceName {
	return corev1.ResourceName("count/" + r.GroupResource().String())
}

// measures is true of the names that only a core resource has.
func measures(plural, name string) bool {
	switch plural {
	case "pods":
		requested, isRequest := strings.CutPrefix(name, requestsPrefix)
		return name == plural || isCompute(requested) || isHugePages(requested) || isRequest && isExtended(requested) ||
			!isRequest && isCompute(strings.TrimPrefix(name, limitsPrefix))
	case "services":
		return name == plural || name == string(corev1.ResourceServicesNodePorts) || name == string(corev1.ResourceServicesLoadBalancers)
	case "persistentvolumeclaims":
		if _, ofClass, found := strings.Cut(name, classInfix); found {
			name = ofClass
		}
		return name == plural || name == string(corev1.ResourceRequestsStorage)
	case "configmaps", "secrets", "replicationcontrollers", "resourcequotas":
		return name == plural
	}
	return false
}

func isCompute(name string) bool {
	return name == "cpu" || name == "memory" || name == "ephemeral-storage"
}

func isHugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }

func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
}

// Cost returns what obj uses of the named resources, which must be among its Names. It leaves out zeros.
func Cost(obj kinds.Object, names []corev1.ResourceName, now time.Time) corev1.ResourceList {
	r := kinds.ForObject(obj)
	all := corev1.ResourceList{countName(r): number(1), corev1.ResourceName(r.Resource): number(1)}
	switch obj := obj.(type) {
	case *corev1.Pod:
		podCost(all, obj, now)
	case *corev1.Service:
		serviceCost(all, obj)
	case *corev1.PersistentVolumeClaim:
		claimCost(all, obj)
	}
	cost := make(corev1.ResourceList, len(names))
	for _, name := range names {
		if amount := all[name]; amount.Sign() > 0 {
			cost[name] = amount
		}
	}
	return cost
}

func number(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// Expiry returns when a terminating pod stops counting, though it may still exist. It is zero for any other.
func Expiry(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp == nil || pod.DeletionGracePeriodSeconds == nil {
		return time.Time{}
	}
	const longestSeconds = 1 << 32
	return pod.DeletionTimestamp.Add(time.Duration(min(*pod.DeletionGracePeriodSeconds, longestSeconds)) * time.Second)
}

func podCost(cost corev1.ResourceList, pod *corev1.Pod, now time.Time) {
	if expiry := Expiry(pod); podstate.Finished(pod) || !expiry.IsZero() && !now.Before(expiry) {
		delete(cost, corev1.ResourcePods) // count/pods counts it still
		return
	}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		cost[name], cost[requestsPrefix+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		cost[limitsPrefix+name] = amount
	}
}

func serviceCost(cost corev1.ResourceList, svc *corev1.Service) {
	balanced, nodePorts := svc.Spec.Type == corev1.ServiceTypeLoadBalancer, 0
	for _, port := range svc.Spec.Ports {
		if svc.Spec.Type == corev1.ServiceTypeNodePort || balanced && (port.NodePort != 0 || ptr.Deref(svc.Spec.AllocateLoadBalancerNodePorts, true)) {
			nodePorts++
		}
	}
	if cost[corev1.ResourceServicesNodePorts] = number(nodePorts); balanced {
		cost[corev1.ResourceServicesLoadBalancers] = number(1)
	}
}

func claimCost(cost corev1.ResourceList, claim *corev1.PersistentVolumeClaim) {
	size := claim.Spec.Resources.Requests.Storage().DeepCopy()
	if allocated := claim.Status.AllocatedResources.Storage().DeepCopy(); allocated.Cmp(size) > 0 {
		size = allocated
	}
	size.RoundUp(0)
	cost[corev1.ResourceRequestsStorage] = size
	if class := volume.GetPersistentVolumeClaimClass(claim); class != "" {
		prefix := corev1.ResourceName(class + classInfix)
		cost[prefix+corev1.ResourceRequestsStorage], cost[prefix+corev1.ResourcePersistentVolumeClaims] = size, number(1)
	}
}

// Add adds cost to total. It writes to none of their quantities.
func Add(total, cost corev1.ResourceList) { combine(total, cost, (*resource.Quantity).Add) }

// Subtract is the reverse of Add.
func Subtract(total, cost corev1.ResourceList) { combine(total, cost, (*resource.Quantity).Sub) }

func combine(total, cost corev1.ResourceList, op func(*resource.Quantity, resource.Quantity)) {
	for name, amount := range cost {
		result := total[name].DeepCopy()
		op(&result, amount)
		total[name] = result
	}
}
