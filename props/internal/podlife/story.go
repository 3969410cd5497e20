// Package podlife draws pods with statuses: those that the simulated kubelet writes, and arbitrary ones.
package podlife

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/props/internal/draw"
	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

const podName, nodeName = "web", "node-1"

// A Story is a pod, what goes wrong with it, and how it ends.
type Story struct {
	containers containers
	restart    corev1.RestartPolicy
	trouble    trouble
	ending     ending
}

type containers int

const (
	mainOnly containers = iota
	withHelper
	withInit
	withSidecar
	withSidecarAndInit
)

type trouble int

const (
	healthy trouble = iota
	neverReady
	crashesOnce
	crashLoops
	succeeds
	outOfMemory
	unpullable
	neverStarts
	missingConfig
	readinessGate
	firstCrashes // the first container of any sort
	firstHangs
	firstUnpullable
	unschedulable
	schedulingGate
	rejected
)

type ending int

const (
	stays ending = iota
	deleted
	evicted
	underPressure
	nodeLost
	rebooted
)

// AnyStory draws a story. The simplest is that of a pod with one container that gets Ready.
func AnyStory(t *rapid.T) Story {
	s := Story{
		containers: draw.Pick(draw.Roll(t), mainOnly, mainOnly, withHelper, withInit, withInit, withSidecar, withSidecar, withSidecarAndInit),
		restart:    draw.Pick(draw.Roll(t), corev1.RestartPolicyAlways, corev1.RestartPolicyAlways, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure),
		trouble: draw.Pick(draw.Roll(t), healthy, healthy, healthy, healthy, healthy, healthy, healthy, neverReady, neverReady, crashesOnce, crashLoops, crashLoops, crashLoops,
			succeeds, succeeds, succeeds, succeeds, outOfMemory, unpullable, neverStarts, missingConfig, readinessGate, firstCrashes, firstCrashes, firstHangs, firstUnpullable,
			unschedulable, unschedulable, schedulingGate, rejected),
	}
	if end := draw.Roll(t); end.Chance(40) && s.trouble < unschedulable {
		s.ending = draw.Pick((end-0.6)/0.4, deleted, deleted, evicted, underPressure, underPressure, nodeLost, rebooted)
	}
	return s
}

// cast returns the pod and its containers' behaviours.
func (s Story) cast() (*corev1.Pod, []kubeletsim.Behavior) {
	w := shape.New(shape.Pod, podName, 1)
	spec, first := &w.Template.Spec, "main"
	switch spec.RestartPolicy = s.restart; s.containers {
	case withHelper:
		w.AddHelper()
		first = "helper"
	case withInit:
		w.AddInit()
		first = "init"
	case withSidecar, withSidecarAndInit:
		if w.AddSidecar(); s.containers == withSidecarAndInit {
			w.AddInit()
		}
		first = "sidecar"
	}
	// A pod that exits 0 under pressure is not shown as Evicted.
	behaviors := []kubeletsim.Behavior{kubeletsim.StopsWith(143)}
	if s.ending == deleted {
		behaviors[0] = kubeletsim.StopsWith(0)
	}
	does := func(b kubeletsim.Behavior, container string) { behaviors = append(behaviors, b.In(container)) }
	switch s.trouble {
	case neverReady:
		w.AddReadinessProbe()
		does(kubeletsim.NeverReady(), "main")
	case crashesOnce:
		does(kubeletsim.Crashes(1), "main")
	case crashLoops:
		does(kubeletsim.ExitsAfter(2*time.Second, 1), "main")
	case succeeds:
		behaviors = append(behaviors, kubeletsim.ExitsAfter(10*time.Second, 0))
	case outOfMemory:
		does(kubeletsim.OOMKilledAfter(10*time.Second), "main")
	case unpullable:
		does(kubeletsim.Unpullable(), "main")
	case neverStarts:
		w.AddStartupProbe()
		does(kubeletsim.FailsStartupProbe(), "main")
	case missingConfig:
		spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}}}}
	case readinessGate:
		spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}}
	case firstCrashes:
		does(kubeletsim.ExitsAfter(2*time.Second, 1), first)
	case firstHangs:
		does(kubeletsim.StartsAfter(time.Hour), first)
	case firstUnpullable:
		does(kubeletsim.Unpullable(), first)
	case unschedulable:
		w.Request(corev1.ResourceCPU, "100")
	case schedulingGate:
		spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}}
	case rejected:
		w.Request(corev1.ResourceCPU, "100")
		spec.NodeName = nodeName
	}
	return w.Pod(podName), behaviors
}

// Tell runs the story on a cluster of its own, and returns the pod as each write left it, from the ending on if there is one.
func (s Story) Tell() ([]*corev1.Pod, error) {
	c, err := sim.New(sim.WithSeed(1), sim.WithNodes(1), sim.WithoutActions())
	if err != nil {
		return nil, err
	}
	defer c.Close()
	pod, behaviors := s.cast()
	if err := errors.Join(c.Script(sim.Named(podName), behaviors...), c.Add(pod), c.Advance(40*time.Second)); err != nil {
		return nil, err
	}
	before := len(c.Trace())
	if err := s.end(c); err != nil {
		return nil, err
	}
	var life, end []*corev1.Pod
	for i, entry := range c.Trace() {
		if written, ok := entry.Object.(*corev1.Pod); ok && !entry.Removed {
			if life = append(life, bare(pod, written)); i >= before {
				end = append(end, life[len(life)-1])
			}
		}
	}
	if len(end) > 0 {
		return end, nil
	}
	return life, nil
}

func (s Story) end(c *sim.Cluster) error {
	var err error
	switch pods := c.Client().CoreV1().Pods(metav1.NamespaceDefault); s.ending {
	case stays:
		return nil
	case deleted:
		err = pods.Delete(context.Background(), podName, metav1.DeleteOptions{})
	case evicted:
		err = pods.EvictV1(context.Background(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: podName, Namespace: metav1.NamespaceDefault}})
	case underPressure:
		err = c.SetSystemUsage(nodeName, corev1.ResourceMemory, "32Gi")
	case nodeLost:
		err = c.StopKubelet(nodeName)
	case rebooted:
		err = c.Reboot(nodeName, 45*time.Second)
	}
	return errors.Join(err, c.Advance(time.Minute))
}

// bare returns the pod as it was made, with the node, deletion and status of written, less addresses, IDs and mounts.
func bare(made, written *corev1.Pod) *corev1.Pod {
	pod := made.DeepCopy()
	pod.Namespace, pod.CreationTimestamp = written.Namespace, written.CreationTimestamp
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = written.DeletionTimestamp, written.DeletionGracePeriodSeconds
	pod.Spec.NodeName, pod.Status = written.Spec.NodeName, *written.Status.DeepCopy()
	status := &pod.Status
	status.ObservedGeneration, status.HostIP, status.HostIPs, status.PodIPs = 0, "", nil, nil
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = 0
	}
	for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range list {
			c := &list[i]
			c.ImageID, c.ContainerID, c.VolumeMounts, c.Resources, c.AllocatedResources, c.User = "", "", nil, nil, nil, nil
			for _, ended := range []*corev1.ContainerStateTerminated{c.State.Terminated, c.LastTerminationState.Terminated} {
				if ended != nil {
					ended.ContainerID = ""
				}
			}
		}
	}
	return pod
}
