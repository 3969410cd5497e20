package validation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/reactors/internal/servicespec"
)

const onlyForLoadBalancers = "may only be used when `type` is 'LoadBalancer'"

var serviceRules = &rules[*corev1.Service]{
	create: service,
	update: func(svc, old *corev1.Service) field.ErrorList {
		return append(serviceChange(svc, old), service(svc)...)
	},
	status:   func(svc, _ *corev1.Service) field.ErrorList { return serviceStatus(svc) },
	warnings: func(svc, _ *corev1.Service) []string { return serviceWarnings(svc) },
}

func service(svc *corev1.Service) field.ErrorList {
	errs := slices.Concat(
		serviceType(svc), servicePorts(svc), metavalidation.ValidateLabels(svc.Spec.Selector, specPath.Child("selector")),
		sessionAffinity(&svc.Spec), ClusterIPs(svc), serviceLoadBalancer(svc), serviceTraffic(svc),
	)
	for i, ip := range svc.Spec.ExternalIPs {
		errs = append(errs, routableIP(specPath.Child("externalIPs").Index(i), ip)...)
	}
	return errs
}

func serviceType(svc *corev1.Service) field.ErrorList {
	spec := &svc.Spec
	switch {
	case servicespec.HasNodePorts(svc) && servicespec.Headless(svc):
		return field.ErrorList{field.Invalid(specPath.Child("clusterIPs").Index(0), corev1.ClusterIPNone, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type))}
	case servicespec.HasClusterIP(svc):
		return supportedValue(spec.Type, specPath.Child("type"),
			corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	}
	var errs field.ErrorList
	forbid := func(name string, isSet bool) {
		if isSet {
			errs = append(errs, field.Forbidden(specPath.Child(name), "may not be set for ExternalName services"))
		}
	}
	forbid("clusterIPs", len(spec.ClusterIPs) > 0)
	forbid("ipFamilies", len(spec.IPFamilies) > 0)
	forbid("ipFamilyPolicy", spec.IPFamilyPolicy != nil)
	name := strings.TrimSuffix(spec.ExternalName, ".")
	if name == "" {
		return append(errs, field.Required(specPath.Child("externalName"), ""))
	}
	return append(errs, wellFormed(name, specPath.Child("externalName"), validation.IsDNS1123Subdomain)...)
}

// A servicePortKey is what no two ports may share, in the form that the real server prints it.
type servicePortKey struct {
	Name                       string
	Protocol                   corev1.Protocol
	AppProtocol                *string
	Port, TargetPort, NodePort int32
}

func servicePorts(svc *corev1.Service) (errs field.ErrorList) {
	ports := svc.Spec.Ports
	if len(ports) == 0 && servicespec.HasClusterIP(svc) && svc.Spec.ClusterIP != corev1.ClusterIPNone {
		return field.ErrorList{field.Required(specPath.Child("ports"), "")}
	}
	names, keys := sets.New[string](), sets.New[servicePortKey]()
	for i, port := range ports {
		path := specPath.Child("ports").Index(i)
		errs = append(errs, servedPortName(path, port.Name, len(ports))...)
		if port.Name != "" && seenBefore(names, port.Name) {
			errs = append(errs, field.Duplicate(path.Child("name"), port.Name))
		}
		errs = append(errs, servedPortNumber(path.Child("port"), port.Port)...)
		errs = append(errs, servedPortProtocols(path, port.Protocol, port.AppProtocol)...)
		if port.TargetPort.Type == intstr.String {
			errs = append(errs, wellFormed(port.TargetPort.StrVal, path.Child("targetPort"), func(name string) []string { return inCharacters(validation.IsValidPortName(name)) })...)
		} else {
			errs = append(errs, servedPortNumber(path.Child("targetPort"), port.TargetPort.IntVal)...)
		}
		if port.NodePort != 0 && svc.Spec.Type == corev1.ServiceTypeClusterIP {
			errs = append(errs, field.Forbidden(path.Child("nodePort"), "may not be used when `type` is 'ClusterIP'"))
		}
		if port.NodePort != 0 && seenBefore(keys, servicePortKey{Protocol: port.Protocol, NodePort: port.NodePort}) {
			errs = append(errs, field.Duplicate(path.Child("nodePort"), port.NodePort))
		}
		if key := (servicePortKey{Protocol: port.Protocol, Port: port.Port}); seenBefore(keys, key) {
			errs = append(errs, field.Duplicate(path, key))
		}
	}
	return errs
}

// seenBefore adds value to seen, and reports whether it was there already.
func seenBefore[T comparable](seen sets.Set[T], value T) bool {
	defer seen.Insert(value)
	return seen.Has(value)
}

func sessionAffinity(spec *corev1.ServiceSpec) field.ErrorList {
	const longestSeconds = 86400
	if spec.SessionAffinity != corev1.ServiceAffinityClientIP {
		return supportedValue(spec.SessionAffinity, specPath.Child("sessionAffinity"), corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	}
	if timeout := *spec.SessionAffinityConfig.ClientIP.TimeoutSeconds; timeout <= 0 || timeout > longestSeconds {
		return field.ErrorList{field.Invalid(specPath.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), timeout,
			fmt.Sprintf("must be greater than 0 and less than %d", longestSeconds))}
	}
	return nil
}

// ClusterIPs checks the form of a Service's cluster IPs and IP families, which the real
// server does before it allocates them, and again with all else.
func ClusterIPs(svc *corev1.Service) (errs field.ErrorList) {
	if !servicespec.HasClusterIP(svc) {
		return nil
	}
	ips, path := svc.Spec.ClusterIPs, specPath.Child("clusterIPs")
	refuse := func(detail string) { errs = append(errs, field.Invalid(path, ips, detail)) }
	switch {
	case len(ips) == 0:
	case svc.Spec.ClusterIP == "":
		refuse("must be empty when `clusterIP` is not specified")
	case svc.Spec.ClusterIP != ips[0]:
		refuse("first value must match `clusterIP`")
	}
	errs = append(errs, ipFamilies(&svc.Spec)...)
	before := len(errs)
	for i, ip := range ips {
		if i > 0 || ip != corev1.ClusterIPNone {
			errs = append(errs, legacyIP(path.Index(i), ip)...)
		} else if len(ips) > 1 {
			refuse("'None' must be the first and only value")
		}
	}
	parsed := len(errs) == before
	if len(ips) > 2 {
		refuse("may only hold up to 2 values")
	}
	if !parsed || servicespec.Headless(svc) {
		return errs
	}
	if dual, _ := netutils.IsDualStackIPStrings(ips); len(ips) > 1 && !dual {
		refuse("may specify no more than one IP for each IP family")
	}
	for i, family := range svc.Spec.IPFamilies[:min(len(ips), len(svc.Spec.IPFamilies))] {
		if is6 := netutils.IsIPv6String(ips[i]); family == corev1.IPv4Protocol && is6 || family == corev1.IPv6Protocol && !is6 {
			errs = append(errs, field.Invalid(path.Index(i), ips[i], fmt.Sprintf("expected an %s value as indicated by `ipFamilies[%d]`", family, i)))
		}
	}
	return errs
}

func ipFamilies(spec *corev1.ServiceSpec) (errs field.ErrorList) {
	for i, family := range spec.IPFamilies {
		path := specPath.Child("ipFamilies").Index(i)
		errs = append(errs, supportedValue(family, path, corev1.IPv4Protocol, corev1.IPv6Protocol)...)
		if slices.Contains(spec.IPFamilies[:i], family) {
			errs = append(errs, field.Duplicate(path, family))
		}
	}
	return append(errs, supportedValue(ptr.Deref(spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack), specPath.Child("ipFamilyPolicy"),
		corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack, corev1.IPFamilyPolicySingleStack)...)
}

func serviceLoadBalancer(svc *corev1.Service) (errs field.ErrorList) {
	spec := &svc.Spec
	only := func(path *field.Path, isSet bool) {
		if isSet && !servicespec.LoadBalancer(svc) {
			errs = append(errs, field.Forbidden(path, onlyForLoadBalancers))
		}
	}
	sourceRange := func(path *field.Path, cidr string) {
		errs = append(errs, validation.IsValidCIDRForLegacyField(path, strings.TrimSpace(cidr), false, nil)...)
	}
	if list, annotated := svc.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]; len(spec.LoadBalancerSourceRanges) > 0 {
		path := specPath.Child("LoadBalancerSourceRanges")
		only(path, true)
		for i, cidr := range spec.LoadBalancerSourceRanges {
			sourceRange(path.Index(i), cidr)
		}
	} else if annotated {
		path := field.NewPath("metadata", "annotations").Key(corev1.AnnotationLoadBalancerSourceRangesKey)
		if only(path, true); strings.TrimSpace(list) != "" {
			for cidr := range strings.SplitSeq(list, ",") {
				sourceRange(path, cidr)
			}
		}
	}
	only(specPath.Child("allocateLoadBalancerNodePorts"), spec.AllocateLoadBalancerNodePorts != nil)
	only(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass != nil)
	if spec.LoadBalancerClass != nil && servicespec.LoadBalancer(svc) {
		errs = append(errs, wellFormed(*spec.LoadBalancerClass, specPath.Child("loadBalancerClass"), validation.IsQualifiedName)...)
	}
	return errs
}

func serviceTraffic(svc *corev1.Service) (errs field.ErrorList) {
	spec := &svc.Spec
	if path := specPath.Child("externalTrafficPolicy"); servicespec.External(svc) {
		errs = supportedValue(spec.ExternalTrafficPolicy, path, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	} else if spec.ExternalTrafficPolicy != "" {
		errs = append(errs, field.Invalid(path, spec.ExternalTrafficPolicy, "may only be set for externally-accessible services"))
	}
	if spec.HealthCheckNodePort != 0 && !servicespec.HasHealthCheck(svc) {
		errs = append(errs, field.Invalid(specPath.Child("healthCheckNodePort"), spec.HealthCheckNodePort,
			"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"))
	}
	if policy := spec.InternalTrafficPolicy; policy != nil {
		errs = append(errs, supportedValue(*policy, specPath.Child("internalTrafficPolicy"), corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal)...)
	}
	if distribution := spec.TrafficDistribution; distribution != nil {
		errs = append(errs, supportedValue(*distribution, specPath.Child("trafficDistribution"), "PreferClose", "PreferSameZone", "PreferSameNode")...)
	}
	mode, hasMode := svc.Annotations[corev1.AnnotationTopologyMode]
	if hints, hasHints := svc.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]; hasMode && hasHints && mode != hints {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "annotations").Key(corev1.AnnotationTopologyMode), mode,
			"must match annotations["+corev1.DeprecatedAnnotationTopologyAwareHints+"] when both are specified"))
	}
	return errs
}

func serviceChange(svc, old *corev1.Service) (errs field.ErrorList) {
	const onceSet = "may not change once set"
	spec, was := &svc.Spec, &old.Spec
	both := func(trait func(*corev1.Service) bool) bool { return trait(svc) && trait(old) }
	for i := range min(len(spec.ClusterIPs), len(was.ClusterIPs)) {
		if both(servicespec.HasClusterIP) && spec.ClusterIPs[i] != was.ClusterIPs[i] {
			errs = append(errs, field.Invalid(specPath.Child("clusterIPs").Index(i), spec.ClusterIPs, onceSet))
		}
	}
	if both(servicespec.LoadBalancer) && !ptr.Equal(spec.LoadBalancerClass, was.LoadBalancerClass) {
		errs = append(errs, field.Invalid(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, onceSet))
	}
	if both(servicespec.HasHealthCheck) && spec.HealthCheckNodePort != was.HealthCheckNodePort {
		errs = append(errs, field.Forbidden(specPath.Child("healthCheckNodePort"), "field is immutable"))
	}
	return errs
}

func serviceStatus(svc *corev1.Service) (errs field.ErrorList) {
	list := field.NewPath("status", "loadBalancer", "ingress")
	if len(svc.Status.LoadBalancer.Ingress) > 0 && !servicespec.LoadBalancer(svc) {
		return field.ErrorList{field.Forbidden(list, "may only be used when `spec.type` is 'LoadBalancer'")}
	}
	for i, ingress := range svc.Status.LoadBalancer.Ingress {
		path := list.Index(i)
		if ingress.IP != "" {
			errs = append(errs, legacyIP(path.Child("ip"), ingress.IP)...)
		}
		if ingress.IPMode != nil && ingress.IP == "" {
			errs = append(errs, field.Forbidden(path.Child("ipMode"), "may not be specified when `ip` is not set"))
		} else if ingress.IPMode != nil {
			errs = append(errs, supportedValue(*ingress.IPMode, path.Child("ipMode"), corev1.LoadBalancerIPModeProxy, corev1.LoadBalancerIPModeVIP)...)
		}
		if ingress.Hostname != "" {
			errs = append(errs, wellFormed(ingress.Hostname, path.Child("hostname"), validation.IsDNS1123Subdomain)...)
		}
		if netutils.ParseIPSloppy(ingress.Hostname) != nil {
			errs = append(errs, field.Invalid(path.Child("hostname"), ingress.Hostname, "must be a DNS name, not an IP address"))
		}
	}
	return errs
}

func serviceWarnings(svc *corev1.Service) (warnings []string) {
	spec, headless := &svc.Spec, servicespec.Headless(svc)
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, text)
		}
	}
	_, hints := svc.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]
	warn(hints, "annotation "+corev1.DeprecatedAnnotationTopologyAwareHints+" is deprecated, please use "+corev1.AnnotationTopologyMode+" instead")
	for i, ip := range spec.ClusterIPs {
		warnings = append(warnings, legacyIPWarnings(specPath.Child("clusterIPs").Index(i), ip)...)
	}
	warn(headless && spec.LoadBalancerIP != "", "spec.loadBalancerIP is ignored for headless services")
	warn(headless && len(spec.ExternalIPs) > 0, "spec.externalIPs is ignored for headless services")
	warn(headless && spec.SessionAffinity == corev1.ServiceAffinityClientIP, "spec.SessionAffinity is ignored for headless services")
	for i, ip := range spec.ExternalIPs {
		warnings = append(warnings, legacyIPWarnings(specPath.Child("externalIPs").Index(i), ip)...)
	}
	warnings = append(warnings, legacyIPWarnings(specPath.Child("loadBalancerIP"), spec.LoadBalancerIP)...)
	for i, cidr := range spec.LoadBalancerSourceRanges {
		if _, _, err := netutils.ParseCIDRSloppy(cidr); err == nil { // the library logs any other
			warnings = append(warnings, validation.GetWarningsForCIDR(specPath.Child("loadBalancerSourceRanges").Index(i), cidr)...)
		}
	}
	warn(!servicespec.HasClusterIP(svc) && len(spec.ExternalIPs) > 0, `spec.externalIPs is ignored when spec.type is "ExternalName"`)
	warn(servicespec.HasClusterIP(svc) && spec.ExternalName != "", `spec.externalName is ignored when spec.type is not "ExternalName"`)
	return warnings
}
