package apiserver

import (
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/defaults"
)

// A Hook is a user's admission function.
type Hook struct {
	Name     string
	Mutating bool
	// Review gets shared objects: obj is nil for a deletion, and old for a creation.
	// It returns the object as a mutating hook leaves it, or nil if it is not for the hook.
	Review func(req *engine.Request, obj, old kinds.Object) (kinds.Object, error)
}

// Admit adds hooks after those that there are.
func (s *Server) Admit(hooks ...Hook) { s.hooks = append(s.hooks, hooks...) }

// mutate passes a write of a main resource through the mutating hooks.
func (s *Server) mutate(w *write, old kinds.Object) (changed bool, err error) {
	for _, hook := range s.hooks {
		if !hook.Mutating || w.Subresource != "" {
			continue
		}
		obj, err := s.call(hook, w.Request, w.obj, old)
		if err != nil {
			return false, err
		}
		if obj == nil || kinds.Same(obj, w.obj) {
			continue
		}
		left := &write{Request: w.Request, obj: obj}
		if err := errors.Join(left.receive(), placeInNamespace(w.Request, left.obj)); err != nil {
			return false, apierrors.NewInternalError(fmt.Errorf("the hook %q left an object that cannot be stored: %w", hook.Name, err))
		}
		w.obj, changed = left.obj, true
		defaults.Apply(w.obj)
	}
	return changed, nil
}

// validate asks the validating hooks.
func (s *Server) validate(req *engine.Request, obj, old kinds.Object) error {
	for _, hook := range s.hooks {
		if !hook.Mutating {
			if _, err := s.call(hook, req, obj, old); err != nil {
				return err
			}
		}
	}
	return nil
}

// call words a refusal as a webhook's. It is Forbidden, unless it has a status of its own.
func (s *Server) call(hook Hook, req *engine.Request, obj, old kinds.Object) (result kinds.Object, err error) {
	if req.Unhooked {
		return nil, nil
	}
	var refusal *apierrors.StatusError
	err = s.engine.RunHook(hook.Name, func() {
		var cause error
		if result, cause = hook.Review(req, obj, old); cause == nil {
			return
		}
		refusal = Failure(http.StatusForbidden, metav1.StatusReasonForbidden, "")
		if status := apierrors.APIStatus(nil); errors.As(cause, &status) && status.Status().Code >= http.StatusBadRequest {
			refusal.ErrStatus = status.Status()
		}
		refusal.ErrStatus.Message = fmt.Sprintf("admission webhook %q denied the request: %s", hook.Name, cause.Error())
	})
	switch {
	case err != nil:
		return nil, apierrors.NewInternalError(err)
	case refusal != nil:
		return nil, refusal
	}
	return result, nil
}
