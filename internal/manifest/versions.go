package manifest

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// resourceOf returns nil for a kind of a group that client-go does not have, such as a custom one.
func resourceOf(t metav1.TypeMeta) (*kinds.Resource, error) {
	gv, err := schema.ParseGroupVersion(t.APIVersion)
	if err != nil {
		return nil, fmt.Errorf("apiVersion: %w", err)
	}
	if successor := successorOf(gv.WithKind(t.Kind)); successor != "" {
		return nil, fmt.Errorf("apiVersion: %s %s is no longer served: use %s", gv, t.Kind, successor)
	}
	switch resource := kinds.ForKind(gv.WithKind(t.Kind)); {
	case resource != nil && !resource.Stored:
		return nil, fmt.Errorf("kind: a %s is a request, not an object that can be stored", t.Kind)
	case resource != nil:
		return resource, nil
	case gv.Group == "kustomize.config.k8s.io":
		return nil, fmt.Errorf("kind: a %s is not an object of a cluster: %s", t.Kind, renderKustomization)
	case strings.Contains(gv.Group, ".") && !scheme.Scheme.IsGroupRegistered(gv.Group) && gv.Group != kinds.For[*kinds.CRD]().Group:
		return nil, nil
	}
	err = fmt.Errorf("there is no kind %q in %s", t.Kind, gv)
	if similar := kinds.Named(t.Kind); similar != nil {
		err = fmt.Errorf("%w: use %s %s", err, similar.GroupVersion(), similar.Kind)
	}
	return nil, err
}

// successorOf says what replaces an alpha or beta version that is gone, which client-go may have dropped too.
func successorOf(gvk schema.GroupVersionKind) string {
	old := kinds.Resource{GroupVersionResource: gvk.GroupVersion().WithResource(""), Kind: gvk.Kind}
	switch {
	case old.Stable():
		return ""
	case gvk.Kind == "PodSecurityPolicy" && (gvk.Group == "policy" || gvk.Group == "extensions"):
		return "Pod Security Admission, with the label pod-security.kubernetes.io/enforce on namespaces"
	case gvk.Group == "apiregistration.k8s.io":
		return gvk.Group + "/v1"
	}
	if successor := old.Successor(); successor != nil {
		return successor.GroupVersion().String()
	}
	return ""
}
