package apiserver

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
)

func (s *Server) log(req *engine.Request) (engine.Log, error) {
	opts := req.Log
	if opts == nil {
		return nil, notSimulated("pods/log through the fake clientset", `it does not pass on the pod's name, so read logs with c.RESTClientset()`)
	}
	var errs field.ErrorList
	atLeast := func(name string, value *int64, least int64, words string) {
		if ptr.Deref(value, least) < least {
			errs = append(errs, field.Invalid(field.NewPath(name), *value, "must be greater than "+words))
		}
	}
	atLeast("tailLines", opts.TailLines, 0, "or equal to 0")
	atLeast("limitBytes", opts.LimitBytes, 1, "0")
	if opts.SinceSeconds != nil && opts.SinceTime != nil {
		errs = append(errs, field.Forbidden(field.NewPath(""), "at most one of `sinceTime` or `sinceSeconds` may be specified"))
	} else {
		atLeast("sinceSeconds", opts.SinceSeconds, 1, "0")
	}
	if opts.Stream != nil {
		errs = append(errs, field.Forbidden(field.NewPath("stream"), "may not be specified"))
	}
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Kind: "PodLogOptions"}, req.Name, errs)
	}
	entry, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	if s.engine.Logs == nil {
		return nil, notSimulated("pods/log", "the cluster is API-only, so it has no kubelets")
	}
	return s.engine.Logs(entry, opts)
}
