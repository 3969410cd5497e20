package services

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"

	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

// The range of cluster IPs is 10.96.0.0/16. These are offsets into it.
const (
	networkOffset   = 0
	apiServerOffset = 1
	staticIPs       = 257
	broadcastOffset = 1<<16 - 1
)

func ipAt(offset int) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 96, byte(offset >> 8), byte(offset)})
}

// parseIP accepts leading zeros, as the API does. It returns the zero address for a text that is none.
func parseIP(text string) netip.Addr {
	ip, _ := netip.AddrFromSlice(netutils.ParseIPSloppy(text))
	return ip.Unmap()
}

func heldIPs(svc *corev1.Service) []netip.Addr {
	if ip := parseIP(svc.Spec.ClusterIP); ip.IsValid() {
		return []netip.Addr{ip}
	}
	return nil
}

// keepClusterIPs fills in the addresses that an update leaves out, and has clusterIPs
// follow a client that changes only clusterIP.
func keepClusterIPs(svc, old *corev1.Service) {
	spec := &svc.Spec
	if servicespec.HasClusterIP(svc) && servicespec.HasClusterIP(old) {
		spec.ClusterIP = cmp.Or(spec.ClusterIP, old.Spec.ClusterIP)
		if len(spec.ClusterIPs) == 0 {
			spec.ClusterIPs = slices.Clone(old.Spec.ClusterIPs)
		}
	}
	switch {
	case spec.ClusterIP == old.Spec.ClusterIP && len(spec.ClusterIPs) == 0:
		spec.ClusterIPs = slices.Clone(old.Spec.ClusterIPs)
	case spec.ClusterIP == old.Spec.ClusterIP || !slices.Equal(spec.ClusterIPs, old.Spec.ClusterIPs):
	case spec.ClusterIP == "":
		spec.ClusterIPs = nil
	default:
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
}

// allocateIP checks the address that svc asks for, or gives it one.
func (a *Allocator) allocateIP(svc *corev1.Service, dryRun bool) error {
	if servicespec.Headless(svc) {
		return nil
	}
	if asked := svc.Spec.ClusterIP; asked != "" {
		if reason := a.ipRefusal(svc, parseIP(asked), dryRun); reason != "" {
			return invalid(svc, field.Invalid(specPath.Child("clusterIPs"), svc.Spec.ClusterIPs, fmt.Sprintf("failed to allocate IP %s: %s", asked, reason)))
		}
		return nil
	}
	offset, found := networkOffset, true // what every dry run gets
	if !dryRun {
		offset, found = a.pick(staticIPs, broadcastOffset, func(offset int) bool { return offset <= apiServerOffset || a.ips.Taken(ipAt(offset)) })
	}
	if !found {
		return apierrors.NewInternalError(errors.New("failed to allocate a serviceIP: range is full"))
	}
	svc.Spec.ClusterIP = ipAt(offset).String()
	svc.Spec.ClusterIPs = []string{svc.Spec.ClusterIP}
	return nil
}

// ipRefusal says why svc cannot have ip. A dry run looks only at the range.
func (a *Allocator) ipRefusal(svc *corev1.Service, ip netip.Addr, dryRun bool) string {
	inRange := ipAt(networkOffset).Less(ip) && ip.Less(ipAt(broadcastOffset))
	isAPIServer := svc.Namespace == metav1.NamespaceDefault && svc.Name == "kubernetes"
	switch {
	case !inRange && dryRun:
		return fmt.Sprintf("the provided IP (%s) is not in the valid range. The range of valid IPs is %s/16", ip, ipAt(networkOffset))
	case !inRange:
		return "the provided network does not match the current range"
	case !dryRun && (a.ips.Taken(ip) || ip == ipAt(apiServerOffset) && !isAPIServer):
		return "provided IP is already allocated"
	}
	return ""
}
