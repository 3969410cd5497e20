package apiserver

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// checkRequest checks all of a caller's request that is not its object: the path, the verb and the options.
func (s *Server) checkRequest(req *engine.Request) error {
	if req.Resource.Definition != nil { // the CRD may have changed since the door looked it up
		current := s.engine.Kinds.ForResource(req.Resource.GroupVersionResource)
		if current == nil {
			return NoSuchResource()
		}
		if custom, ok := req.Object.(*kinds.Custom); ok && req.Resource.Holds(custom) {
			req.Object = current.Adopt(custom)
		}
		req.Resource = current
	}
	if err := CheckVerb(req); err != nil {
		return err
	}
	if warning := deprecation(req.Resource); warning != "" {
		req.Warnings = append(req.Warnings, warning)
	}
	if len(req.Patch) > MaxBody {
		return TooLarge()
	}
	return checkOptions(req)
}

// CheckVerb refuses a subresource that the resource lacks, and a verb that either does not take.
func CheckVerb(req *engine.Request) error {
	allowed := verbs(req.Resource)
	if req.Subresource != "" {
		sub := subresourceOf(req.Resource, req.Subresource)
		if sub == nil {
			return unknownSubresource(req)
		}
		allowed = sub.verbs
	}
	everywhere := req.Resource.Namespaced && req.Namespace == ""
	if !slices.Contains(allowed, string(req.Verb)) || everywhere && req.Verb == trace.DeleteCollection {
		return NoSuchMethod()
	}
	return nil
}

func checkOptions(req *engine.Request) error {
	write := metav1.CreateOptions{DryRun: req.Write.DryRun, FieldManager: req.Write.FieldManager, FieldValidation: req.Write.FieldValidation}
	switch req.Verb {
	case trace.Create:
		return invalidOptions("CreateOptions", metavalidation.ValidateCreateOptions(&write))
	case trace.Update:
		return invalidOptions("UpdateOptions", metavalidation.ValidateCreateOptions(&write))
	case trace.Patch:
		return cmp.Or(checkPatchType(req), invalidOptions("PatchOptions", metavalidation.ValidatePatchOptions(&req.Write, req.PatchType)))
	case trace.Delete, trace.DeleteCollection:
		return checkDeleteOptions(req.Delete)
	case trace.List, trace.Watch:
		opts := req.List
		return invalidOptions("ListOptions", listvalidation.ValidateListOptions(&internalversion.ListOptions{
			Watch: req.Verb == trace.Watch, ResourceVersion: opts.ResourceVersion, ResourceVersionMatch: opts.ResourceVersionMatch,
			Continue: opts.Continue, SendInitialEvents: opts.SendInitialEvents,
		}, true))
	}
	return nil
}

func checkDeleteOptions(opts *metav1.DeleteOptions) error {
	return invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(opts))
}

func invalidOptions(kind string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}

// deprecation returns the warning that comes with every answer about the resource, if any does.
func deprecation(r *kinds.Resource) string {
	switch def := r.Definition; {
	case r == kinds.For[*corev1.Endpoints](): //nolint:staticcheck // which is what this says
		return "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"
	case def == nil || !def.Version.Deprecated:
		return ""
	case def.Version.DeprecationWarning != nil:
		return *def.Version.DeprecationWarning
	}
	warning := fmt.Sprintf("%s %s is deprecated", r.GroupVersion(), r.Kind)
	newest := r.Version
	for _, v := range r.Definition.CRD.Spec.Versions {
		if v.Served && !v.Deprecated && newerFirst(v.Name, newest) < 0 {
			newest = v.Name
		}
	}
	if newest != r.Version {
		warning += fmt.Sprintf("; use %s/%s %s", r.Group, newest, r.Kind)
	}
	return warning
}
