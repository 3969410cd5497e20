package validation

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *podCheck) runsOn(os corev1.OSName) bool { return c.spec.OS != nil && c.spec.OS.Name == os }

func (c *podCheck) operatingSystem(spec podPath) {
	switch os := c.spec.OS; {
	case os == nil || !c.require(os.Name != "", spec.child("os").child("name")):
	case os.Name == corev1.Linux:
		c.linuxPod(spec)
	case os.Name == corev1.Windows:
		c.windowsPod(spec)
	default:
		podEnum(c, spec.child("os"), &os.Name, corev1.Linux, corev1.Windows)
	}
}

func (c *podCheck) linuxPod(spec podPath) {
	const why = "windows options cannot be set for a linux pod"
	if s := c.spec.SecurityContext; s != nil {
		c.forbid(s.WindowsOptions != nil, spec.child("securityContext").child("windowsOptions"), why)
	}
	for container := range containersAt(c.spec) {
		if s := container.SecurityContext; s != nil {
			c.forbid(s.WindowsOptions != nil, container.under(spec).child("securityContext").child("windowsOptions"), why)
		}
	}
}

func (c *podCheck) windowsPod(spec podPath) {
	const why = "cannot be set for a windows pod"
	c.forbidAll(spec, why, podField{"hostUsers", c.spec.HostUsers != nil}, podField{"hostPID", c.spec.HostPID},
		podField{"hostIPC", c.spec.HostIPC}, podField{"shareProcessNamespace", c.spec.ShareProcessNamespace != nil})
	if s := c.spec.SecurityContext; s != nil {
		c.forbidAll(spec.child("securityContext"), why, []podField{
			{"appArmorProfile", s.AppArmorProfile != nil}, {"seLinuxOptions", s.SELinuxOptions != nil}, {"seccompProfile", s.SeccompProfile != nil},
			{"fsGroup", s.FSGroup != nil}, {"fsGroupChangePolicy", s.FSGroupChangePolicy != nil}, {"sysctls", len(s.Sysctls) > 0},
			{"runAsUser", s.RunAsUser != nil}, {"runAsGroup", s.RunAsGroup != nil}, {"supplementalGroups", len(s.SupplementalGroups) > 0},
			{"supplementalGroupsPolicy", s.SupplementalGroupsPolicy != nil}, {"seLinuxChangePolicy", s.SELinuxChangePolicy != nil},
		}...)
	}
	for container := range containersAt(c.spec) {
		if s := container.SecurityContext; s != nil {
			c.forbidAll(container.under(spec).child("securityContext"), why, []podField{
				{"appArmorProfile", s.AppArmorProfile != nil}, {"seLinuxOptions", s.SELinuxOptions != nil}, {"seccompProfile", s.SeccompProfile != nil},
				{"capabilities", s.Capabilities != nil}, {"readOnlyRootFilesystem", s.ReadOnlyRootFilesystem != nil}, {"privileged", s.Privileged != nil},
				{"allowPrivilegeEscalation", s.AllowPrivilegeEscalation != nil}, {"procMount", s.ProcMount != nil},
				{"runAsUser", s.RunAsUser != nil}, {"runAsGroup", s.RunAsGroup != nil},
			}...)
		}
	}
}

func (c *podCheck) windowsOptions(at podPath, options *corev1.WindowsSecurityContextOptions) {
	if options == nil {
		return
	}
	if name := options.GMSACredentialSpecName; name != nil {
		c.subdomain(at.child("gmsaCredentialSpecName"), *name)
	}
	if spec := options.GMSACredentialSpec; spec != nil && *spec == "" {
		c.invalid(at.child("gmsaCredentialSpec"), "", "gmsaCredentialSpec cannot be an empty string")
	}
	if name := options.RunAsUserName; name != nil && *name == "" {
		c.invalid(at.child("runAsUserName"), "", "runAsUserName cannot be an empty string")
	}
}

// hostProcesses checks that all of a pod's containers are Windows host processes, or none.
func (c *podCheck) hostProcesses(spec podPath) {
	var ofPod *bool
	if s := c.spec.SecurityContext; s != nil && s.WindowsOptions != nil {
		ofPod = s.WindowsOptions.HostProcess
	}
	some, all := false, true
	for container := range containersAt(c.spec) {
		is := ptr.Deref(ofPod, false)
		if s := container.SecurityContext; s != nil && s.WindowsOptions != nil {
			is = ptr.Deref(s.WindowsOptions.HostProcess, is)
		}
		if ofPod != nil && is != *ofPod {
			c.add(field.Invalid(container.under(spec).child("securityContext").child("windowsOptions").child("hostProcess").Path, is,
				fmt.Sprintf("pod hostProcess value must be identical if both are specified, was %v", *ofPod)))
		}
		some, all = some || is, all && is
	}
	if some && !all {
		c.invalid(spec, "", "If pod contains any hostProcess containers then all containers must be HostProcess containers")
	}
	if some && !c.spec.HostNetwork {
		c.add(field.Invalid(spec.child("hostNetwork").Path, false, "hostNetwork must be true if pod contains any hostProcess containers"))
	}
}
