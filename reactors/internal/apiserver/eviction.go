package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/podstate"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/budgetstatus"
)

// maxDisruptedPods is how many evictions of one budget may await its controller.
const maxDisruptedPods = 2000

func (s *Server) evict(req *engine.Request) error {
	if err := decodeEviction(req); err != nil {
		return err
	}
	if err := s.admission.Namespace(req.Resource, req.Namespace, req.Name); err != nil {
		return err
	}
	if err := s.validate(req, req.Object.(kinds.Object), nil); err != nil {
		return err
	}
	entry, err := s.entry(req)
	if err != nil {
		return err
	}
	pod := entry.Object.(*corev1.Pod)
	// As in the real server, the budget is spent even if a precondition then fails.
	if err := s.spendBudget(req, pod); err != nil {
		return err
	}
	if err := checkPreconditions(req, pod); err != nil || req.DryRun() {
		return err
	}
	s.engine.Trace.Append(trace.Entry{
		Cause: trace.Cause{Actor: req.Actor, Verb: trace.Evict}, Time: s.engine.Loop.Now(),
		Resource: req.Resource, Namespace: req.Namespace, Name: req.Name, Old: pod,
	})
	if marked, changed := podstate.WithCondition(pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	}, s.engine.Timestamp()); changed {
		s.table(req).Put(marked, statusWrite(req))
	}
	deletion := *req
	deletion.Verb, deletion.Subresource = trace.Delete, ""
	s.beginDeletion(&deletion, entry)
	return nil
}

func statusWrite(req *engine.Request) trace.Cause {
	return trace.Cause{Actor: req.Actor, Verb: trace.Update, Subresource: "status"}
}

// decodeEviction moves the options of either version of Eviction into the request.
func decodeEviction(req *engine.Request) error {
	if beta, ok := req.Object.(*policyv1beta1.Eviction); ok {
		req.Object = (*policyv1.Eviction)(beta)
	}
	object, _ := req.Object.(*policyv1.Eviction)
	if object == nil {
		return wrongBody(req, "Eviction")
	}
	if req.Delete = cmp.Or(object.DeleteOptions, &metav1.DeleteOptions{}); !req.DryRun() {
		req.Write.DryRun = req.Delete.DryRun
	}
	if req.Namespace == "" { // PolicyV1().Evictions("") goes by the body
		req.Namespace = object.GetNamespace()
	}
	if object.Name != req.Name {
		return apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	return cmp.Or(placeInNamespace(req, object), checkDeleteOptions(req.Delete))
}

// spendBudget takes one disruption from the pod's budget, if the pod costs one.
func (s *Server) spendBudget(req *engine.Request, pod *corev1.Pod) error {
	if !podstate.Guarded(pod) {
		return nil
	}
	keys := s.budgets.Selecting(pod.Namespace, pod.Labels)
	if len(keys) == 0 {
		return nil
	}
	if len(keys) > 1 {
		return unclassified("This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	}
	budgets := store.ViewOf[*policyv1.PodDisruptionBudget](s.engine.Store)
	budget := *budgets.Get(keys[0])
	if podstate.FreeToEvict(pod, &budget) {
		return nil
	}
	if err := checkBudget(&budget); err != nil || req.DryRun() {
		return err
	}
	status, now := &budget.Status, s.engine.Timestamp()
	status.DisruptionsAllowed--
	status.DisruptedPods = maps.Clone(status.DisruptedPods)
	if status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[pod.Name] = now
	status.Conditions = slices.Clone(status.Conditions)
	budgetstatus.SetCondition(status, now)
	budgets.Put(&budget, statusWrite(req))
	return nil
}

func checkBudget(budget *policyv1.PodDisruptionBudget) error {
	refuse := func(retryAfterSeconds int, cause string) error {
		err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget " + budget.Name + cause}}
		return err
	}
	forbid := func(why string) error {
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New(why))
	}
	switch status := &budget.Status; {
	case status.ObservedGeneration < budget.Generation:
		return refuse(10, " is still being processed by the server.")
	case status.DisruptionsAllowed < 0:
		return forbid("pdb disruptions allowed is negative")
	case len(status.DisruptedPods) > maxDisruptedPods:
		return forbid("DisruptedPods map too big - too many evictions not confirmed by PDB controller")
	case status.DisruptionsAllowed == 0:
		return refuse(0, fmt.Sprintf(" needs %d healthy pods and has %d currently", status.DesiredHealthy, status.CurrentHealthy))
	}
	return nil
}
