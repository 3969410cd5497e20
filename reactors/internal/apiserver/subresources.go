package apiserver

import (
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
)

type subresource struct {
	name  string
	of    func(*kinds.Resource) bool
	kind  schema.GroupVersionKind // of its body, unless that is the object itself
	verbs []string
}

func only[T kinds.Object](r *kinds.Resource) bool { return r == kinds.For[T]() }

var subresources = []subresource{
	{"binding", isPods, corev1.SchemeGroupVersion.WithKind("Binding"), []string{"create"}},
	{"ephemeralcontainers", isPods, schema.GroupVersionKind{}, []string{"get", "patch", "update"}},
	// Without this group and version in discovery, kubectl's drain deletes pods past their budgets.
	{"eviction", isPods, policyv1.SchemeGroupVersion.WithKind("Eviction"), []string{"create"}},
	{"finalize", only[*corev1.Namespace], schema.GroupVersionKind{}, []string{"update"}},
	{"log", isPods, schema.GroupVersionKind{}, []string{"get"}},
	{"scale", func(r *kinds.Resource) bool { return r.HasScale }, autoscalingv1.SchemeGroupVersion.WithKind("Scale"), []string{"get", "patch", "update"}},
	{"status", hasStatus, schema.GroupVersionKind{}, []string{"get", "patch", "update"}},
	{"token", only[*corev1.ServiceAccount], authenticationv1.SchemeGroupVersion.WithKind("TokenRequest"), []string{"create"}},
}

func subresourceOf(r *kinds.Resource, name string) *subresource {
	for i := range subresources {
		if sub := &subresources[i]; sub.name == name && sub.of(r) {
			return sub
		}
	}
	return nil
}

// BodyKind returns the kind of a request's body.
func BodyKind(req *engine.Request) schema.GroupVersionKind {
	if sub := subresourceOf(req.Resource, req.Subresource); sub != nil && !sub.kind.Empty() {
		return sub.kind
	}
	return req.Resource.GroupVersionKind()
}

func unknownSubresource(req *engine.Request) error {
	if req.Resource.Definition != nil {
		return apierrors.NewNotFound(req.Resource.GroupResource(), req.Name)
	}
	switch name := req.Resource.Resource + "/" + req.Subresource; name {
	case "pods/exec":
		return notSimulated(name+" over HTTP", "call the cluster's Exec method")
	case "pods/attach", "pods/portforward", "pods/proxy", "services/proxy", "nodes/proxy":
		return notSimulated(name, "there are no processes to connect to")
	case "pods/resize", "certificatesigningrequests/approval":
		return notSimulated(name, "answer it with PrependReactor")
	}
	return NoSuchResource()
}
