package validation

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

// legacyIP checks an address in a field that still accepts leading zeros.
func legacyIP(path *field.Path, ip string) field.ErrorList {
	return validation.IsValidIPForLegacyField(path, ip, false, nil)
}

func legacyIPWarnings(path *field.Path, ip string) []string {
	if netutils.ParseIPSloppy(ip) == nil {
		return nil // the library would log it
	}
	return validation.GetWarningsForIP(path, ip)
}

// routableIP checks an address that must mean the same on every node.
func routableIP(path *field.Path, text string) field.ErrorList {
	var detail string
	switch ip := netutils.ParseIPSloppy(text); {
	case ip == nil:
		return legacyIP(path, text)
	case ip.IsUnspecified():
		detail = "may not be unspecified (" + text + ")"
	case ip.IsLoopback():
		detail = "may not be in the loopback range (127.0.0.0/8, ::1/128)"
	case ip.IsLinkLocalUnicast():
		detail = "may not be in the link-local range (169.254.0.0/16, fe80::/10)"
	case ip.IsLinkLocalMulticast():
		detail = "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(path, text, detail)}
}

// servedPortName checks the name of one of count ports, of a Service or its endpoints.
func servedPortName(port *field.Path, name string, count int) field.ErrorList {
	switch {
	case name != "":
		return wellFormed(name, port.Child("name"), validation.IsDNS1123Label)
	case count > 1:
		return field.ErrorList{field.Required(port.Child("name"), "")}
	}
	return nil
}

func servedPortNumber(path *field.Path, number int32) (errs field.ErrorList) {
	for _, complaint := range validation.IsValidPortNum(int(number)) {
		errs = append(errs, field.Invalid(path, number, complaint))
	}
	return errs
}

func servedPortProtocols(port *field.Path, protocol corev1.Protocol, appProtocol *string) field.ErrorList {
	errs := supportedValue(protocol, port.Child("protocol"), corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	if appProtocol != nil {
		errs = append(errs, wellFormed(*appProtocol, port.Child("appProtocol"), validation.IsQualifiedName)...)
	}
	return errs
}
