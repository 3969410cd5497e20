//nolint:staticcheck // Endpoints are deprecated, but still served
package validation

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

var endpointsRules = &rules[*corev1.Endpoints]{
	create: func(endpoints *corev1.Endpoints) (errs field.ErrorList) {
		for path, address := range endpointAddresses(endpoints) {
			errs = append(errs, endpointAddress(address, path)...)
		}
		for i, subset := range endpoints.Subsets {
			path := field.NewPath("subsets").Index(i)
			if len(subset.Addresses)+len(subset.NotReadyAddresses) == 0 {
				errs = append(errs, field.Required(path, "must specify `addresses` or `notReadyAddresses`"))
			}
			for j, port := range subset.Ports {
				path := path.Child("ports").Index(j)
				errs = append(errs, servedPortName(path, port.Name, len(subset.Ports))...)
				errs = append(errs, servedPortNumber(path.Child("port"), port.Port)...)
				errs = append(errs, servedPortProtocols(path, port.Protocol, port.AppProtocol)...)
			}
		}
		return errs
	},
	warnings: func(endpoints, _ *corev1.Endpoints) (warnings []string) {
		if endpoints.Labels["endpoints.kubernetes.io/managed-by"] == "endpoint-controller" {
			return nil
		}
		for path, address := range endpointAddresses(endpoints) {
			warnings = append(warnings, legacyIPWarnings(path.Child("ip"), address.IP)...)
		}
		return warnings
	},
}

// endpointAddresses yields every address, ready or not.
func endpointAddresses(endpoints *corev1.Endpoints) iter.Seq2[*field.Path, *corev1.EndpointAddress] {
	return func(yield func(*field.Path, *corev1.EndpointAddress) bool) {
		each := func(path *field.Path, addresses []corev1.EndpointAddress) bool {
			for i := range addresses {
				if !yield(path.Index(i), &addresses[i]) {
					return false
				}
			}
			return true
		}
		for i, subset := range endpoints.Subsets {
			path := field.NewPath("subsets").Index(i)
			if !each(path.Child("addresses"), subset.Addresses) || !each(path.Child("notReadyAddresses"), subset.NotReadyAddresses) {
				return
			}
		}
	}
}

func endpointAddress(address *corev1.EndpointAddress, path *field.Path) field.ErrorList {
	errs := routableIP(path.Child("ip"), address.IP)
	if netutils.ParseIPSloppy(address.IP) == nil {
		errs = append(errs, field.Invalid(path.Child("ip"), address.IP, "must be a valid IP address"))
	}
	if address.Hostname != "" {
		errs = append(errs, wellFormed(address.Hostname, path.Child("hostname"), validation.IsDNS1123Label)...)
	}
	if address.NodeName != nil {
		errs = append(errs, wellFormed(*address.NodeName, path.Child("nodeName"), validation.IsDNS1123Subdomain)...)
	}
	return errs
}
