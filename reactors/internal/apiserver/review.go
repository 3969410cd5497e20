package apiserver

import (
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// review answers the kinds that ask a question and are not stored.
func (s *server) review(req *engine.Request) (runtime.Object, error) {
	obj, err := body(req)
	if err != nil {
		return nil, err
	}
	allowed := authorizationv1.SubjectAccessReviewStatus{Allowed: true}
	switch obj := obj.(type) {
	case *authorizationv1.SubjectAccessReview:
		obj.Status = allowed
	case *authorizationv1.SelfSubjectAccessReview:
		obj.Status = allowed
	case *authorizationv1.LocalSubjectAccessReview:
		obj.Status = allowed
	default:
		return nil, notSimulated(req.Resource.Kind, "answer it with PrependReactor")
	}
	s.engine.Warn(engine.Warning{Object: req.Resource.Kind, Field: "status.allowed", Message: "authorisation is not simulated: everything is allowed"})
	return obj, nil
}
