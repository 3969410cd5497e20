package apiserver

import (
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// review answers the kinds that ask a question and are not stored.
func (s *Server) review(req *engine.Request) (runtime.Object, error) {
	w, err := body(req)
	if err != nil {
		return nil, err
	}
	allowed, all := authorizationv1.SubjectAccessReviewStatus{Allowed: true}, []string{"*"}
	switch obj := w.obj.(type) {
	case *authenticationv1.TokenReview:
		if obj.Spec.Token == "" {
			return nil, apierrors.NewBadRequest("token is required for TokenReview in authentication")
		}
		if obj.Status, err = s.Authenticate(&obj.Spec); err != nil {
			obj.Status.Error = err.Error()
		}
		return obj, nil
	case *authenticationv1.SelfSubjectReview:
		obj.Status.UserInfo = s.userInfo(req.Actor)
		return obj, nil
	case *authorizationv1.SubjectAccessReview:
		obj.Status = allowed
	case *authorizationv1.SelfSubjectAccessReview:
		obj.Status = allowed
	case *authorizationv1.LocalSubjectAccessReview:
		obj.Status = allowed
	case *authorizationv1.SelfSubjectRulesReview:
		obj.Status = authorizationv1.SubjectRulesReviewStatus{
			ResourceRules:    []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}},
			NonResourceRules: []authorizationv1.NonResourceRule{{Verbs: all, NonResourceURLs: all}},
		}
	default:
		return nil, notSimulated(req.Resource.GroupVersion().String()+" "+req.Resource.Kind, "use its stable version")
	}
	s.engine.Warn(engine.Warning{Object: req.Resource.Kind, Field: "status.allowed", Message: "authorisation is not simulated: everything is allowed"})
	return w.obj, nil
}
