package validation

import (
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/podstate"
)

// A containerAt is a container and its place in a spec.
type containerAt struct {
	*corev1.Container
	list  string
	index int
}

func (c containerAt) under(spec podPath) podPath { return spec.child(c.list).index(c.index) }

// containersAt yields the init, regular and ephemeral containers, in that order.
func containersAt(spec *corev1.PodSpec) iter.Seq[containerAt] {
	return func(yield func(containerAt) bool) {
		for i := range len(spec.InitContainers) + len(spec.Containers) + len(spec.EphemeralContainers) {
			if !yield(nthContainer(spec, i)) {
				return
			}
		}
	}
}

func nthContainer(spec *corev1.PodSpec, i int) containerAt {
	if i < len(spec.InitContainers) {
		return containerAt{&spec.InitContainers[i], "initContainers", i}
	}
	if i -= len(spec.InitContainers); i < len(spec.Containers) {
		return containerAt{&spec.Containers[i], "containers", i}
	}
	i -= len(spec.Containers)
	return containerAt{(*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon), "ephemeralContainers", i}
}

func hasContainer(containers []corev1.Container, name string) bool {
	for i := range containers {
		if containers[i].Name == name {
			return true
		}
	}
	return false
}

func (c *podCheck) containers(spec podPath) {
	containers, list := c.spec.Containers, spec.child("containers")
	c.require(len(containers) > 0, list)
	for i := range containers {
		container, at := &containers[i], list.index(i)
		c.container(at, container)
		if hasContainer(containers[:i], container.Name) {
			c.add(field.Duplicate(at.child("name").Path, container.Name))
		}
		c.probesAndHooks(at, container)
	}
	c.hostPorts(list, containers)
	c.initContainers(spec.child("initContainers"))
	c.ephemeralContainers(spec.child("ephemeralContainers"))
}

func (c *podCheck) initContainers(list podPath) {
	containers := c.spec.InitContainers
	for i := range containers {
		container, at := &containers[i], list.index(i)
		c.container(at, container)
		if container.Name != "" && (hasContainer(c.spec.Containers, container.Name) || hasContainer(containers[:i], container.Name)) {
			c.add(field.Duplicate(at.child("name").Path, container.Name))
		}
		c.hostPorts(list, containers[i:i+1]) // they run one at a time; the real server too gives each the index 0
		if podstate.Sidecar(container) {
			c.probesAndHooks(at, container)
		} else {
			c.forbidProbesAndHooks(at, container, "may not be set for init containers without restartPolicy=Always")
		}
	}
}

func (c *podCheck) ephemeralContainers(list podPath) {
	const why = "cannot be set for an Ephemeral Container"
	all := c.spec.EphemeralContainers
	isTarget := func(name string) bool {
		return hasContainer(c.spec.Containers, name) || hasContainer(c.spec.InitContainers, name)
	}
	for i := range all {
		container, at := (*corev1.Container)(&all[i].EphemeralContainerCommon), list.index(i)
		c.container(at, container)
		if isTarget(container.Name) || slices.ContainsFunc(all[:i], func(e corev1.EphemeralContainer) bool { return e.Name == container.Name }) {
			c.add(field.Duplicate(at.child("name").Path, container.Name))
		}
		if target := all[i].TargetContainerName; target != "" && !isTarget(target) {
			c.add(field.NotFound(at.child("targetContainerName").Path, target))
		}
		r := &container.Resources
		c.forbidAll(at, why, podField{"ports", len(container.Ports) > 0},
			podField{"resources", len(r.Limits)+len(r.Requests)+len(r.Claims) > 0}, podField{"resizePolicy", len(container.ResizePolicy) > 0})
		c.forbidProbesAndHooks(at, container, why)
		for j, mount := range container.VolumeMounts {
			c.forbidAll(at.child("volumeMounts").index(j), why, podField{"subPath", mount.SubPath != ""}, podField{"subPathExpr", mount.SubPathExpr != ""})
		}
	}
}

// container runs the checks that containers of all three lists share.
func (c *podCheck) container(at podPath, container *corev1.Container) {
	if c.require(container.Name != "", at.child("name")) {
		c.dnsLabel(at.child("name"), container.Name)
	}
	c.require(container.Image != "", at.child("image"))
	podEnum(c, at.child("terminationMessagePolicy"), &container.TerminationMessagePolicy, corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	c.ports(at.child("ports"), container.Ports)
	c.env(at.child("env"), container.Env)
	c.envFrom(at.child("envFrom"), container.EnvFrom)
	c.mounts(at.child("volumeMounts"), container)
	c.devices(at.child("volumeDevices"), container)
	podEnum(c, at.child("imagePullPolicy"), &container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	c.resources(at.child("resources"), &container.Resources, false)
	c.resizePolicy(at.child("resizePolicy"), container.ResizePolicy)
	c.containerSecurity(at.child("securityContext"), container.SecurityContext)
}

func (c *podCheck) resizePolicy(at podPath, policies []corev1.ContainerResizePolicy) {
	for i, policy := range policies {
		if slices.ContainsFunc(policies[:i], func(p corev1.ContainerResizePolicy) bool { return p.ResourceName == policy.ResourceName }) {
			c.add(field.Duplicate(at.index(i).Path, policy.ResourceName))
		}
		if c.require(policy.ResourceName != "", at) {
			podEnum(c, at, &policy.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		}
		if c.require(policy.RestartPolicy != "", at) {
			podEnum(c, at, &policy.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
		}
		if c.spec.RestartPolicy == corev1.RestartPolicyNever && policy.RestartPolicy != corev1.NotRequired {
			c.invalid(at, string(policy.RestartPolicy), "must be 'NotRequired' when `restartPolicy` is 'Never'")
		}
	}
}

func (c *podCheck) ports(list podPath, ports []corev1.ContainerPort) {
	for i := range ports {
		port, at := &ports[i], list.index(i)
		if port.Name != "" {
			before := len(c.errs)
			c.portName(at.child("name"), port.Name)
			if len(c.errs) == before && slices.ContainsFunc(ports[:i], func(p corev1.ContainerPort) bool { return p.Name == port.Name }) {
				c.add(field.Duplicate(at.child("name").Path, port.Name))
			}
		}
		if c.require(port.ContainerPort != 0, at.child("containerPort")) {
			c.portNumber(at.child("containerPort"), port.ContainerPort)
		}
		if port.HostPort != 0 {
			c.portNumber(at.child("hostPort"), port.HostPort)
		}
		podEnum(c, at.child("protocol"), &port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	}
}

func (c *podCheck) portNumber(at podPath, port int32) {
	c.invalidNumber(at, int64(port), utilvalidation.IsValidPortNum(int(port))...)
}

// hostPorts checks that containers which run together do not take the same port of the host.
func (c *podCheck) hostPorts(list podPath, containers []corev1.Container) {
	var taken []string
	for i := range containers {
		for j, port := range containers[i].Ports {
			if port.HostPort == 0 {
				continue
			}
			address := fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort)
			if slices.Contains(taken, address) {
				c.add(field.Duplicate(list.index(i).child("ports").index(j).child("hostPort").Path, address))
			}
			taken = append(taken, address)
		}
	}
}

func (c *podCheck) hostNetwork(spec podPath) {
	for i := 0; c.spec.HostNetwork && i < len(c.spec.Containers); i++ {
		for j, port := range c.spec.Containers[i].Ports {
			if port.HostPort != 0 && port.HostPort != port.ContainerPort {
				c.invalidNumber(spec.child("containers").index(i).child("ports").index(j).child("hostPort"), int64(port.HostPort),
					"must match `containerPort` when `hostNetwork` is true")
			}
		}
	}
}
