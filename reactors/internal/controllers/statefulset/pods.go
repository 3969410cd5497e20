package statefulset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/reactors/internal/controllers/workload"
)

func (r *roster) podName(ordinal int) string { return r.set.Name + "-" + strconv.Itoa(ordinal) }

// keepsCurrent reports whether a new pod is to be of the current revision, and not of the update.
func (r *roster) keepsCurrent(ordinal int) bool {
	if rolling := r.set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		return ordinal < r.first+int(*rolling.Partition)
	}
	return r.rolls() && ordinal < r.first+r.reportedCurrent
}

func (c *controller) createPod(r *roster, ordinal int) error {
	if err := c.CheckLimit(r.set); err != nil {
		return err
	}
	revision, template := r.update, &r.set.Spec.Template
	if r.keepsCurrent(ordinal) {
		revision, template = r.current, r.currentTemplate
	}
	pod := workload.NewPod(r.set, template)
	pod.Name = r.podName(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, r.set.Spec.ServiceName
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, revision)
	identify(pod, ordinal)
	mountClaims(r.set, pod)

	err := c.createClaims(r, pod.Name)
	if err == nil {
		if err = c.Client.Create(pod); apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	if err == nil {
		err = c.ownClaims(r, pod, ordinal)
	}
	return c.announce(r, "Create", r.podName(ordinal), err)
}

func (c *controller) deletePod(r *roster, pod *corev1.Pod) error {
	return c.announce(r, "Delete", pod.Name, c.Client.Delete(pod, metav1.DeleteOptions{}))
}

// repairPod gives an adopted pod the labels and volumes that it lacks. The API server refuses
// the volumes, here as in a real cluster. A fixture is left as it came.
func (c *controller) repairPod(r *roster, pod *corev1.Pod, ordinal int) error {
	mounted := mountsClaims(r.set, pod)
	if mounted && pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name || c.IsFixture(pod) {
		return nil
	}
	pod = pod.DeepCopy()
	if identify(pod, ordinal); !mounted {
		mountClaims(r.set, pod)
		if err := c.createClaims(r, pod.Name); err != nil {
			return c.announce(r, "Update", pod.Name, err)
		}
	}
	return c.announce(r, "Update", pod.Name, c.Client.Update(pod))
}

func identify(pod *corev1.Pod, ordinal int) {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, pod.Name)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.PodIndexLabel, strconv.Itoa(ordinal))
}

// mountClaims gives a pod a volume for each claim template, in place of any of that name.
func mountClaims(set *appsv1.StatefulSet, pod *corev1.Pod) {
	for i := range slices.Backward(set.Spec.VolumeClaimTemplates) {
		template := &set.Spec.VolumeClaimTemplates[i]
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName(template, pod.Name)}}
		others := slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
		pod.Spec.Volumes = slices.Insert(others, 0, corev1.Volume{Name: template.Name, VolumeSource: source})
	}
}

func mountsClaims(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	for i := range set.Spec.VolumeClaimTemplates {
		template := &set.Spec.VolumeClaimTemplates[i]
		if !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.Name == template.Name && v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claimName(template, pod.Name)
		}) {
			return false
		}
	}
	return true
}

// announce records how a write to a pod ended, and returns its error.
func (c *controller) announce(r *roster, verb, pod string, err error) error {
	subject := strings.ToLower(verb) + " Pod " + pod + " in StatefulSet " + r.set.Name
	if err != nil {
		c.Client.Warning(r.set, "Failed"+verb, fmt.Sprintf("%s failed error: %v", subject, err))
	} else {
		c.Client.Normal(r.set, "Successful"+verb, subject+" successful")
	}
	return err
}
