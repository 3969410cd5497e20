package kubeletsim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
)

// chooseContainer finds the container that logs or exec ask for. With no name, it is the only one.
func chooseContainer(pod *corev1.Pod, name string) (*corev1.Container, error) {
	if name == "" && len(pod.Spec.Containers) == 1 {
		return &pod.Spec.Containers[0], nil
	}
	var names []string
	for c := range podstate.Containers(&pod.Spec) {
		if names = append(names, c.Name); c.Name == name && name != "" {
			return c, nil
		}
	}
	if name == "" {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a container name must be specified for pod %s, choose one of: [%s]", pod.Name, strings.Join(names, " ")))
	}
	return nil, apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", name, pod.Name))
}

// reach says why the API server cannot call the pod's kubelet. A fixture needs no node.
func (k *kubelets) reach(entry *store.Entry, method, path, container string) error {
	pod := entry.Object.(*corev1.Pod)
	node := k.nodes.Get(store.Key{Name: pod.Spec.NodeName})
	switch {
	case node == nil && !entry.Fixture:
		return apierrors.NewNotFound(corev1.Resource("pods"), pod.Spec.NodeName)
	case k.down(pod.Spec.NodeName):
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: fmt.Sprintf(
			`%s "https://%s:10250/%s/%s/%s/%s": dial tcp %s:10250: connect: connection refused`, method, pod.Spec.NodeName, path, pod.Namespace, pod.Name, container, internalIP(node))}}
	}
	return nil
}

// reportedStatus returns what a pod's status says of a container, or nil. Those of
// a Running fixture that says nothing of them count as running.
func reportedStatus(entry *store.Entry, name string) *corev1.ContainerStatus {
	pod := entry.Object.(*corev1.Pod)
	for _, list := range [...][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		if i := slices.IndexFunc(list, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 && list[i].State != (corev1.ContainerState{}) {
			return &list[i]
		}
	}
	if entry.Fixture && pod.Status.Phase == corev1.PodRunning {
		return &corev1.ContainerStatus{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: pod.CreationTimestamp}}}
	}
	return nil
}
