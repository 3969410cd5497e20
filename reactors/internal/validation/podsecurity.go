package validation

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/node/util/sysctl"
	"k8s.io/utils/ptr"
)

func (c *podCheck) podSecurity(at podPath) {
	s := c.spec.SecurityContext
	if s == nil {
		return
	}
	c.unixID(at.child("fsGroup"), s.FSGroup)
	c.unixID(at.child("runAsUser"), s.RunAsUser)
	c.unixID(at.child("runAsGroup"), s.RunAsGroup)
	for i := range s.SupplementalGroups {
		c.unixID(at.child("supplementalGroups").index(i), &s.SupplementalGroups[i])
	}
	if c.spec.HostPID && ptr.Deref(c.spec.ShareProcessNamespace, false) {
		c.add(field.Invalid(at.child("shareProcessNamespace").Path, true, "ShareProcessNamespace and HostPID cannot both be enabled"))
	}
	c.sysctls(at.child("sysctls"), s.Sysctls)
	podEnum(c, at.child("fsGroupChangePolicy"), s.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
	c.seccompProfile(at.child("seccompProfile"), s.SeccompProfile)
	c.windowsOptions(at.child("windowsOptions"), s.WindowsOptions)
	c.appArmorProfile(at.child("appArmorProfile"), s.AppArmorProfile)
	podEnum(c, at.child("supplementalGroupsPolicy"), s.SupplementalGroupsPolicy, corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict)
	podEnum(c, at.child("seLinuxChangePolicy"), s.SELinuxChangePolicy, corev1.SELinuxChangePolicyRecursive)
}

func (c *podCheck) containerSecurity(at podPath, s *corev1.SecurityContext) {
	if s == nil {
		return
	}
	c.unixID(at.child("runAsUser"), s.RunAsUser)
	c.unixID(at.child("runAsGroup"), s.RunAsGroup)
	podEnum(c, at.child("procMount"), s.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	if ptr.Deref(s.ProcMount, "") == corev1.UnmaskedProcMount && ptr.Deref(c.spec.HostUsers, true) {
		c.invalid(at.child("procMount"), string(*s.ProcMount), "`hostUsers` must be false to use `Unmasked`")
	}
	c.seccompProfile(at.child("seccompProfile"), s.SeccompProfile)
	if !ptr.Deref(s.AllowPrivilegeEscalation, true) {
		if ptr.Deref(s.Privileged, false) {
			c.add(field.Invalid(at.Path, internalJSON(s), "cannot set `allowPrivilegeEscalation` to false and `privileged` to true"))
		}
		if s.Capabilities != nil && slices.Contains(s.Capabilities.Add, "CAP_SYS_ADMIN") {
			c.add(field.Invalid(at.Path, internalJSON(s), "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN"))
		}
	}
	c.windowsOptions(at.child("windowsOptions"), s.WindowsOptions)
	c.appArmorProfile(at.child("appArmorProfile"), s.AppArmorProfile)
}

// unixID checks an optional user or group ID, which have the same range.
func (c *podCheck) unixID(at podPath, id *int64) {
	if id != nil {
		c.invalidNumber(at, *id, utilvalidation.IsValidUserID(*id)...)
	}
}

var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

func (c *podCheck) sysctls(list podPath, sysctls []corev1.Sysctl) {
	const longest = 253
	for i, s := range sysctls {
		at := list.index(i).child("name")
		switch {
		case !c.require(s.Name != "", at):
		case len(s.Name) > longest || !sysctlName.MatchString(s.Name):
			c.invalid(at, s.Name, fmt.Sprintf("must have at most %d characters and match regex %s", longest, sysctlName))
		case slices.ContainsFunc(sysctls[:i], func(other corev1.Sysctl) bool { return other.Name == s.Name }):
			c.add(field.Duplicate(at.Path, s.Name))
		}
		switch namespace, _, _ := sysctl.GetNamespace(s.Name); {
		case c.spec.HostNetwork && namespace == sysctl.NetNamespace:
			c.invalid(at, s.Name, "may not be specified when 'hostNetwork' is true")
		case c.spec.HostIPC && namespace == sysctl.IPCNamespace:
			c.invalid(at, s.Name, "may not be specified when 'hostIPC' is true")
		}
	}
}

// hostUsers checks that a pod in a user namespace of its own shares no other with the host.
func (c *podCheck) hostUsers(at podPath) {
	const why = "when `hostUsers` is false"
	if ptr.Deref(c.spec.HostUsers, true) {
		return
	}
	c.forbidAll(at, why, podField{"hostNetwork", c.spec.HostNetwork}, podField{"HostPID", c.spec.HostPID}, podField{"HostIPC", c.spec.HostIPC})
	for container := range containersAt(c.spec) {
		c.forbid(len(container.VolumeDevices) > 0, container.under(at).child("volumeDevices"), why)
	}
}
