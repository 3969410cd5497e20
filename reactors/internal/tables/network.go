package tables

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var networkLayouts = []layout{
	define(service, name, text("Type", "Cluster-IP", "External-IP", "Port(s)", "Age"), wide("Selector")),
	define(endpoints, name, text("Endpoints", "Age")),
	define(endpointSlice, name, text("AddressType", "Ports", "Endpoints", "Age")),
	define(ingress, name, text("Class", "Hosts", "Address", "Ports", "Age")),
	define(ingressClass, name, text("Controller", "Parameters", "Age")),
	define(networkPolicy, name, text("Pod-Selector", "Age")),
	define(serviceCIDR, name, text("CIDRs", "Age")),
	define(ipAddress, name, text("ParentRef")),
}

func service(s *corev1.Service, now clock) []any {
	ports := each(s.Spec.Ports, func(p corev1.ServicePort) string {
		if p.NodePort > 0 {
			return fmt.Sprintf("%d:%d/%s", p.Port, p.NodePort, p.Protocol)
		}
		return fmt.Sprintf("%d/%s", p.Port, p.Protocol)
	})
	return []any{
		s.Name, string(s.Spec.Type), cmp.Or(s.Spec.ClusterIP, none), externalIPs(s), cmp.Or(commas(ports), none), now.age(s),
		labels.FormatLabels(s.Spec.Selector),
	}
}

func externalIPs(s *corev1.Service) string {
	switch s.Spec.Type {
	case corev1.ServiceTypeExternalName:
		return s.Spec.ExternalName
	case corev1.ServiceTypeLoadBalancer:
		balancers := distinct(each(s.Status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) string { return cmp.Or(i.IP, i.Hostname) }))
		return cmp.Or(commas(append(balancers, s.Spec.ExternalIPs...)), "<pending>")
	default:
		return cmp.Or(commas(s.Spec.ExternalIPs), none)
	}
}

// distinct sorts words in place, and drops repeated and empty ones.
func distinct(words []string) []string {
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return word == "" })
}

func endpoints(e *corev1.Endpoints, now clock) []any { //nolint:staticcheck // Endpoints is deprecated, and still served
	if len(e.Subsets) == 0 {
		return []any{e.Name, none, now.age(e)}
	}
	var all []string
	for _, subset := range e.Subsets {
		ips := each(subset.Addresses, func(a corev1.EndpointAddress) string { return a.IP })
		if len(subset.Ports) == 0 {
			all = append(all, ips...)
		}
		for _, port := range subset.Ports {
			all = append(all, each(ips, func(ip string) string { return net.JoinHostPort(ip, fmt.Sprint(port.Port)) })...)
		}
	}
	return []any{e.Name, firstFew(all, 3, ","), now.age(e)}
}

func endpointSlice(s *discoveryv1.EndpointSlice, now clock) []any {
	ports := each(s.Ports, func(p discoveryv1.EndpointPort) string { return orElse(p.Port, orElse(p.Name, "*")) })
	var addresses []string
	for _, endpoint := range s.Endpoints {
		addresses = append(addresses, endpoint.Addresses...)
	}
	return []any{s.Name, string(s.AddressType), firstThree(ports), firstThree(addresses), now.age(s)}
}

func ingress(i *networkingv1.Ingress, now clock) []any {
	ports := "80"
	if len(i.Spec.TLS) > 0 {
		ports = "80, 443"
	}
	addresses := each(i.Status.LoadBalancer.Ingress, func(b networkingv1.IngressLoadBalancerIngress) string { return cmp.Or(b.IP, b.Hostname) })
	return []any{i.Name, orElse(i.Spec.IngressClassName, none), ingressHosts(i.Spec.Rules), commas(distinct(addresses)), ports, now.age(i)}
}

// ingressHosts names three hosts. Rules with no host count among the rest, once any rule follows the third host.
func ingressHosts(rules []networkingv1.IngressRule) string {
	const limit = 3
	var hosts []string
	for _, rule := range rules {
		if len(hosts) == limit {
			return fmt.Sprintf("%s + %d more...", commas(hosts), len(rules)-limit)
		}
		if rule.Host != "" {
			hosts = append(hosts, rule.Host)
		}
	}
	return cmp.Or(commas(hosts), "*")
}

func ingressClass(c *networkingv1.IngressClass, now clock) []any {
	parameters := none
	if p := c.Spec.Parameters; p != nil {
		parameters = schema.GroupKind{Group: orZero(p.APIGroup), Kind: p.Kind}.String() + "/" + p.Name
	}
	return []any{c.Name, c.Spec.Controller, parameters, now.age(c)}
}

func networkPolicy(p *networkingv1.NetworkPolicy, now clock) []any {
	return []any{p.Name, metav1.FormatLabelSelector(&p.Spec.PodSelector), now.age(p)}
}

func serviceCIDR(c *networkingv1.ServiceCIDR, now clock) []any {
	return []any{c.Name, commas(c.Spec.CIDRs), now.age(c)}
}

// ipAddress gives an age that has no column, as a real server does.
func ipAddress(a *networkingv1.IPAddress, now clock) []any {
	parent := none
	if p := a.Spec.ParentRef; p != nil {
		parent = strings.ToLower(schema.GroupResource{Group: p.Group, Resource: p.Resource}.String())
		if p.Namespace != "" {
			parent += "/" + p.Namespace
		}
		parent += "/" + p.Name
	}
	return []any{a.Name, parent, now.age(a)}
}
