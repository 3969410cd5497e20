package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A candidate is everything that the rules may read.
type candidate struct {
	pod        *corev1.Pod
	controller *metav1.OwnerReference
	// daemonSetExists is set only if the controller is a DaemonSet.
	daemonSetExists bool
	// late is true of a pod that came after the first look at the cordoned node.
	late bool
	// repeated is true if its controller put a late pod there before, at an earlier look.
	repeated bool
}

// A verdict is a rule's opinion. Its zero value is none; Waiting means to evict.
type verdict struct {
	outcome Outcome
	reason  Reason
	message string
}

var rules = [...]func(candidate, *config) verdict{mirror, finished, daemonSet, returning, emptyDir, unreplicated}

func classify(c candidate, config *config) verdict {
	for _, rule := range rules {
		if v := rule(c, config); v.outcome != "" {
			return v
		}
	}
	return verdict{outcome: Waiting}
}

func mirror(c candidate, _ *config) verdict {
	if _, ok := c.pod.Annotations[corev1.MirrorPodAnnotationKey]; ok {
		return verdict{Skipped, ReasonMirror, "it mirrors a static pod"}
	}
	return verdict{}
}

func finished(c candidate, _ *config) verdict {
	if phase := c.pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		return verdict{outcome: Waiting}
	}
	return verdict{}
}

func daemonSet(c candidate, config *config) verdict {
	switch {
	case c.daemonSetExists:
		return verdict{Skipped, ReasonDaemonSet, "it belongs to DaemonSet " + c.controller.Name}
	case c.controller != nil && c.controller.Kind == "DaemonSet" && !config.force:
		return verdict{Blocked, ReasonUnreplicated, fmt.Sprintf("its DaemonSet %s does not exist, so nothing would replace it", c.controller.Name)}
	}
	return verdict{}
}

// returning keeps a drain from chasing replacements that land on the node again and again.
func returning(c candidate, _ *config) verdict {
	if c.late && slices.ContainsFunc(c.pod.Spec.Tolerations, toleratesCordon) {
		return verdict{Skipped, ReasonReturned, "it came during the drain, and tolerates the cordon"}
	}
	if c.repeated {
		return verdict{Skipped, ReasonReturned, "its controller keeps putting pods on the cordoned node, as one that sets nodeName does"}
	}
	return verdict{}
}

func toleratesCordon(t corev1.Toleration) bool {
	return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) && t.Value == "" &&
		(t.Key == corev1.TaintNodeUnschedulable || t.Key == "" && t.Operator == corev1.TolerationOpExists)
}

func emptyDir(c candidate, config *config) verdict {
	for _, volume := range c.pod.Spec.Volumes {
		if volume.EmptyDir != nil && !config.deleteEmptyDirData {
			return verdict{Blocked, ReasonEmptyDir, fmt.Sprintf("the data in its emptyDir volume %s would be lost", volume.Name)}
		}
	}
	return verdict{}
}

func unreplicated(c candidate, config *config) verdict {
	if c.controller == nil && !config.force {
		return verdict{Blocked, ReasonUnreplicated, "it has no controller, so nothing would replace it"}
	}
	return verdict{}
}

// candidate looks up what the rules need. A lookup that fails is not a missing owner.
func (d *drain) candidate(ctx context.Context, pod *corev1.Pod) (candidate, error) {
	c := candidate{pod: pod, controller: metav1.GetControllerOfNoCopy(pod), late: d.polls > 0}
	if c.late && c.controller != nil {
		if d.firstLate[c.controller.UID] == 0 {
			d.firstLate[c.controller.UID] = d.polls
		}
		c.repeated = d.firstLate[c.controller.UID] < d.polls
	}
	if c.controller == nil || c.controller.Kind != "DaemonSet" {
		return c, nil
	}
	_, err := d.client.AppsV1().DaemonSets(pod.Namespace).Get(ctx, c.controller.Name, metav1.GetOptions{})
	if c.daemonSetExists = err == nil; apierrors.IsNotFound(err) {
		return c, nil
	}
	return c, err
}
