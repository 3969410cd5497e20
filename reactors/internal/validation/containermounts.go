package validation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// usableVolume returns the valid volume of that name, or complains and returns nil.
func (c *podCheck) usableVolume(at podPath, name string) *corev1.Volume {
	for i := range c.spec.Volumes {
		if c.spec.Volumes[i].Name == name && !slices.Contains(c.badVolumes, i) {
			return &c.spec.Volumes[i]
		}
	}
	c.add(field.NotFound(at.Path, name))
	return nil
}

// mounts checks a container's mounts. The real server leaves the index out of some paths.
func (c *podCheck) mounts(list podPath, container *corev1.Container) {
	for i := range container.VolumeMounts {
		mount, at := &container.VolumeMounts[i], list.index(i)
		c.require(mount.Name != "", at.child("name"))
		c.usableVolume(at.child("name"), mount.Name)
		c.require(mount.MountPath != "", at.child("mountPath"))
		if slices.ContainsFunc(container.VolumeMounts[:i], func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath }) {
			c.invalid(at.child("mountPath"), mount.MountPath, "must be unique")
		}
		if slices.ContainsFunc(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == mount.Name }) {
			c.invalid(at.child("name"), mount.Name, "must not already exist in volumeDevices")
		}
		if slices.ContainsFunc(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.DevicePath == mount.MountPath }) {
			c.invalid(at.child("mountPath"), mount.MountPath, "must not already exist as a path in volumeDevices")
		}
		c.descending(list.child("subPath"), mount.SubPath)
		if mount.SubPath != "" && mount.SubPathExpr != "" {
			c.invalid(at.child("subPathExpr"), mount.SubPathExpr, "subPathExpr and subPath are mutually exclusive")
		}
		c.descending(list.child("subPathExpr"), mount.SubPathExpr)
		c.mountModes(list, mount, container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false))
	}
}

func (c *podCheck) mountModes(list podPath, mount *corev1.VolumeMount, privileged bool) {
	at, propagation := list.child("mountPropagation"), ptr.Deref(mount.MountPropagation, corev1.MountPropagationNone)
	podEnum(c, at, &propagation, corev1.MountPropagationBidirectional, corev1.MountPropagationHostToContainer, corev1.MountPropagationNone)
	c.forbid(propagation == corev1.MountPropagationBidirectional && !privileged, at, "Bidirectional mount propagation is available only to privileged containers")

	at, recursive := list.child("recursiveReadOnly"), ptr.Deref(mount.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled)
	podEnum(c, at, &recursive, corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyEnabled, corev1.RecursiveReadOnlyIfPossible)
	if recursive == corev1.RecursiveReadOnlyEnabled || recursive == corev1.RecursiveReadOnlyIfPossible {
		c.forbid(!mount.ReadOnly, at, "may only be specified when readOnly is true")
		c.forbid(propagation != corev1.MountPropagationNone, at, "may only be specified when mountPropagation is None or not specified")
	}
}

func (c *podCheck) devices(list podPath, container *corev1.Container) {
	for i, device := range container.VolumeDevices {
		name, path, earlier := list.index(i).child("name"), list.index(i).child("devicePath"), container.VolumeDevices[:i]
		c.require(device.Name != "", name)
		if slices.ContainsFunc(earlier, func(d corev1.VolumeDevice) bool { return d.Name == device.Name }) {
			c.invalid(name, device.Name, "must be unique")
		}
		if v := c.usableVolume(name, device.Name); v != nil && v.PersistentVolumeClaim == nil && v.Ephemeral == nil {
			c.invalid(name, device.Name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode")
		}
		c.require(device.DevicePath != "", path)
		if hasBackstep(device.DevicePath) {
			c.invalid(path, device.DevicePath, "can not contain backsteps ('..')")
		} else if slices.ContainsFunc(earlier, func(d corev1.VolumeDevice) bool { return d.DevicePath == device.DevicePath }) {
			c.invalid(path, device.DevicePath, "must be unique")
		}
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == device.Name }) {
			c.invalid(name, device.Name, "must not already exist in volumeMounts")
		}
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == device.DevicePath }) {
			c.invalid(path, device.DevicePath, "must not already exist as a path in volumeMounts")
		}
	}
}
