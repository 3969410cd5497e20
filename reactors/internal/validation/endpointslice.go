package validation

import (
	discoveryv1 "k8s.io/api/discovery/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

var endpointSliceRules = &rules[*discoveryv1.EndpointSlice]{
	create: endpointSlice,
	update: func(slice, old *discoveryv1.EndpointSlice) field.ErrorList {
		return append(endpointSlice(slice), apivalidation.ValidateImmutableField(slice.AddressType, old.AddressType, field.NewPath("addressType"))...)
	},
	warnings: endpointSliceWarnings,
}

func endpointSlice(slice *discoveryv1.EndpointSlice) field.ErrorList {
	const mostEndpoints = 1000
	path := field.NewPath("addressType")
	errs := supportedValue(slice.AddressType, path, discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
	if slice.AddressType == "" {
		errs = field.ErrorList{field.Required(path, "")}
	}
	if path := field.NewPath("endpoints"); len(slice.Endpoints) > mostEndpoints {
		errs = append(errs, field.TooMany(path, len(slice.Endpoints), mostEndpoints))
	} else {
		for i := range slice.Endpoints {
			errs = append(errs, sliceEndpoint(&slice.Endpoints[i], slice.AddressType, path.Index(i))...)
		}
	}
	names := sets.New[string]()
	for i, port := range slice.Ports {
		path := field.NewPath("ports").Index(i)
		errs = append(errs, servedPortName(path, *port.Name, 1)...)
		if seenBefore(names, *port.Name) {
			errs = append(errs, field.Duplicate(path.Child("name"), *port.Name))
		}
		errs = append(errs, servedPortProtocols(path, *port.Protocol, port.AppProtocol)...)
	}
	return errs
}

func sliceEndpoint(endpoint *discoveryv1.Endpoint, addressType discoveryv1.AddressType, path *field.Path) (errs field.ErrorList) {
	const mostAddresses = 100
	list := path.Child("addresses")
	if errs = atMostItems(len(endpoint.Addresses), mostAddresses, list); len(endpoint.Addresses) == 0 {
		errs = append(errs, field.Required(list, "must contain at least 1 address"))
	}
	for i, address := range endpoint.Addresses {
		errs = append(errs, sliceAddress(address, addressType, list, i)...)
	}
	if endpoint.NodeName != nil {
		errs = append(errs, wellFormed(*endpoint.NodeName, path.Child("nodeName"), validation.IsDNS1123Subdomain)...)
	}
	if endpoint.Hostname != nil {
		errs = append(errs, wellFormed(*endpoint.Hostname, path.Child("hostname"), validation.IsDNS1123Label)...)
	}
	if hints := endpoint.Hints; hints != nil {
		errs = append(errs, sliceHints(hints.ForZones, path.Child("hints", "forZones"), validation.IsValidLabelValue)...)
		errs = append(errs, sliceHints(hints.ForNodes, path.Child("hints", "forNodes"), validation.IsDNS1123Subdomain)...)
	}
	return errs
}

func sliceAddress(address string, addressType discoveryv1.AddressType, list *field.Path, i int) (errs field.ErrorList) {
	switch addressType {
	case discoveryv1.AddressTypeFQDN:
		return validation.IsFullyQualifiedDomainName(list.Index(i), address)
	case discoveryv1.AddressTypeIPv4:
		errs = legacyIP(list.Index(i), address)
	case discoveryv1.AddressTypeIPv6:
		errs = validation.IsValidIP(list.Index(i), address)
	default:
		return nil
	}
	if len(errs) > 0 {
		return errs
	}
	if netutils.IsIPv6String(address) != (addressType == discoveryv1.AddressTypeIPv6) {
		errs = append(errs, field.Invalid(list, address, "must be an "+string(addressType)+" address"))
	}
	return append(errs, routableIP(list.Index(i), address)...)
}

func sliceHints[T discoveryv1.ForZone | discoveryv1.ForNode](hints []T, list *field.Path, check func(string) []string) (errs field.ErrorList) {
	const mostHints = 8
	if len(hints) > mostHints {
		return field.ErrorList{field.TooMany(list, len(hints), mostHints)}
	}
	seen := sets.New[T]()
	for i, hint := range hints {
		path, name := list.Index(i).Child("name"), discoveryv1.ForZone(hint).Name
		if seenBefore(seen, hint) {
			errs = append(errs, field.Duplicate(path, name))
		}
		errs = append(errs, wellFormed(name, path, check)...)
	}
	return errs
}

func endpointSliceWarnings(slice, old *discoveryv1.EndpointSlice) (warnings []string) {
	if slice.AddressType == discoveryv1.AddressTypeFQDN {
		if old == nil {
			return []string{"spec.addressType: FQDN endpoints are deprecated"}
		}
		return nil
	}
	switch slice.Labels[discoveryv1.LabelManagedBy] {
	case "endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io":
		return nil
	}
	for i, endpoint := range slice.Endpoints {
		for j, address := range endpoint.Addresses {
			warnings = append(warnings, legacyIPWarnings(field.NewPath("endpoints").Index(i).Child("addresses").Index(j), address)...)
		}
	}
	return warnings
}
