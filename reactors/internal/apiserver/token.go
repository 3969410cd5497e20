package apiserver

import (
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

const issuer = "https://kubernetes.default.svc"

// claims are those of the token that a TokenRequest gets.
type claims struct {
	Audiences  []string `json:"aud"`
	Expires    int64    `json:"exp"`
	Issued     int64    `json:"iat"`
	Issuer     string   `json:"iss"`
	ID         string   `json:"jti"`
	NotBefore  int64    `json:"nbf"`
	Subject    string   `json:"sub"`
	Kubernetes struct {
		Namespace      string       `json:"namespace"`
		ServiceAccount *claimedName `json:"serviceaccount"`
		Node           *claimedName `json:"node,omitempty"`
		Pod            *claimedName `json:"pod,omitempty"`
		Secret         *claimedName `json:"secret,omitempty"`
	} `json:"kubernetes.io"`
}

type claimedName struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid,omitempty"`
}

// bindings returns where the claims name an object of each kind.
func (c *claims) bindings() map[string]**claimedName {
	k := &c.Kubernetes
	return map[string]**claimedName{"ServiceAccount": &k.ServiceAccount, "Node": &k.Node, "Pod": &k.Pod, "Secret": &k.Secret}
}

func (s *Server) issueToken(req *engine.Request) (runtime.Object, error) {
	request, _ := req.Object.(*authenticationv1.TokenRequest)
	if request == nil {
		return nil, wrongBody(req, "TokenRequest")
	}
	account, err := s.entry(req)
	if err != nil {
		return nil, err
	}
	spec, now := &request.Spec, s.engine.Timestamp()
	if spec.ExpirationSeconds = ptr.To(ptr.Deref(spec.ExpirationSeconds, 3600)); len(spec.Audiences) == 0 {
		spec.Audiences = []string{issuer}
	}
	if err := checkLifetime(*spec.ExpirationSeconds); err != nil {
		return nil, err
	}
	c := claims{
		Audiences: spec.Audiences, Expires: now.Unix() + *spec.ExpirationSeconds, Issued: now.Unix(), NotBefore: now.Unix(),
		Issuer: issuer, ID: s.rand.UUID(), Subject: accountUser(req.Namespace, req.Name),
	}
	c.Kubernetes.Namespace, c.Kubernetes.ServiceAccount = req.Namespace, &claimedName{req.Name, account.Object.GetUID()}
	if ref := spec.BoundObjectRef; ref != nil {
		if err := s.bindToken(&c, ref); err != nil {
			return nil, err
		}
	}
	request.ObjectMeta = metav1.ObjectMeta{Name: req.Name, Namespace: req.Namespace, CreationTimestamp: now}
	request.Status = authenticationv1.TokenRequestStatus{Token: sign(s.signer(), c), ExpirationTimestamp: metav1.Unix(c.Expires, 0)}
	return request, nil
}

func checkLifetime(seconds int64) error {
	problem := "may not specify a duration less than 10 minutes"
	if seconds > 1<<32 {
		problem = "may not specify a duration larger than 2^32 seconds"
	} else if seconds >= 600 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: authenticationv1.GroupName, Kind: "TokenRequest"}, "",
		field.ErrorList{field.Invalid(field.NewPath("spec", "expirationSeconds"), seconds, problem)})
}

func (s *Server) bindToken(c *claims, ref *authenticationv1.BoundObjectReference) error {
	gvk, place := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), c.bindings()[ref.Kind]
	if gvk.Group != "" || place == nil || *place != nil {
		return apierrors.NewBadRequest("cannot bind token to object of type " + gvk.String())
	}
	obj := s.claimed(c, ref.Kind, ref.Name)
	if obj == nil {
		return apierrors.NewNotFound(kinds.Named(ref.Kind).GroupResource(), ref.Name)
	}
	if pod, ok := obj.(*corev1.Pod); ok && pod.Spec.ServiceAccountName != c.Kubernetes.ServiceAccount.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("cannot bind token for serviceaccount %q to pod running with different serviceaccount name.", c.Kubernetes.ServiceAccount.Name))
	}
	if ref.UID != "" && ref.UID != obj.GetUID() {
		return apierrors.NewConflict(schema.GroupResource{Resource: ref.Kind}, ref.Name, fmt.Errorf(
			"the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", ref.UID))
	}
	*place = &claimedName{ref.Name, obj.GetUID()}
	if pod, ok := obj.(*corev1.Pod); ok && pod.Spec.NodeName != "" {
		c.Kubernetes.Node = &claimedName{Name: pod.Spec.NodeName}
		if node := s.claimed(c, "Node", pod.Spec.NodeName); node != nil {
			c.Kubernetes.Node.UID = node.GetUID()
		}
	}
	return nil
}

func (s *Server) claimed(c *claims, kind, name string) kinds.Object {
	resource, key := kinds.Named(kind), store.Key{Name: name}
	if resource.Namespaced {
		key.Namespace = c.Kubernetes.Namespace
	}
	if entry := s.engine.Store.Table(resource).Entry(key); entry != nil {
		return entry.Object
	}
	return nil
}
