package apiserver

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/podstate"
)

func (s *Server) bind(req *engine.Request) error {
	binding, ok := req.Object.(*corev1.Binding)
	switch {
	case !ok || binding == nil:
		return wrongBody(req, "Binding")
	case binding.Name != req.Name:
		return apierrors.NewBadRequest("name in URL does not match name in Binding object")
	case binding.Target.Kind != "" && binding.Target.Kind != "Node":
		return unclassified(field.NotSupported(field.NewPath("target", "kind"), binding.Target.Kind, []string{"Node", "<empty>"}).Error())
	case binding.Target.Name == "":
		return unclassified(field.Required(field.NewPath("target", "name"), "").Error())
	}
	if err := s.admission.Namespace(req.Resource, req.Namespace, req.Name); err != nil {
		return err
	}
	entry, err := s.entry(req)
	if err != nil {
		return err
	}
	old := entry.Object.(*corev1.Pod)
	if err := cmp.Or(checkUID(req, binding.UID, old), checkUnbound(old)); err != nil || req.DryRun() {
		return err
	}

	pod, changed := podstate.WithCondition(old, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, s.engine.Timestamp())
	if !changed {
		pod = old.DeepCopy()
	}
	pod.Spec.NodeName = binding.Target.Name
	if len(binding.Annotations) > 0 {
		pod.Annotations = labels.Merge(old.Annotations, binding.Annotations)
	}
	table := s.table(req)
	table.Put(pod, req.Cause)
	table.Release(entry)
	return nil
}

func checkUnbound(pod *corev1.Pod) error {
	var err error
	switch {
	case pod.DeletionTimestamp != nil:
		err = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		err = fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		err = fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
	default:
		return nil
	}
	return apierrors.NewConflict(corev1.Resource("pods/binding"), pod.Name, err)
}
