package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	accountPrefix = "system:serviceaccount:"
	secretIssuer  = "kubernetes/serviceaccount"
	lastUsedLabel = "kubernetes.io/legacy-token-last-used"
	// leewaySeconds is how long a token outlasts its expiry, or the deletion time of what it is bound to.
	leewaySeconds = 60
)

// secretClaims are those of the token in a Secret, which never expires.
type secretClaims struct {
	Issuer     string    `json:"iss"`
	Namespace  string    `json:"kubernetes.io/serviceaccount/namespace"`
	Secret     string    `json:"kubernetes.io/serviceaccount/secret.name"`
	Account    string    `json:"kubernetes.io/serviceaccount/service-account.name"`
	AccountUID types.UID `json:"kubernetes.io/serviceaccount/service-account.uid"`
	Subject    string    `json:"sub"`
}

// accountUser returns the name under which a service account acts.
func accountUser(namespace, name string) string { return accountPrefix + namespace + ":" + name }

// SecretToken returns the account's token for the Secret of that name.
func (s *Server) SecretToken(account *corev1.ServiceAccount, secret string) string {
	return sign(s.signer(), secretClaims{secretIssuer, account.Namespace, secret, account.Name, account.UID, accountUser(account.Namespace, account.Name)})
}

// Authenticate says whose a token is, as a TokenReview does.
func (s *Server) Authenticate(spec *authenticationv1.TokenReviewSpec) (status authenticationv1.TokenReviewStatus, err error) {
	var c claims
	payload := s.signer().verify(spec.Token)
	if json.Unmarshal(payload, &c) != nil {
		return status, errors.New("invalid bearer token")
	}
	wanted := spec.Audiences
	if len(wanted) == 0 {
		wanted = []string{issuer}
	}
	if c.Issuer == secretIssuer {
		c.Audiences = []string{issuer}
	}
	audiences := slices.DeleteFunc(slices.Clone(wanted), func(a string) bool { return !slices.Contains(c.Audiences, a) })
	switch {
	case len(audiences) == 0:
		err = fmt.Errorf("token audiences %q is invalid for the target audiences %q", c.Audiences, wanted)
	case c.Issuer == secretIssuer:
		err = s.checkSecretToken(spec.Token, payload)
	default:
		err = s.checkRequestedToken(&c)
	}
	if err != nil {
		return status, fmt.Errorf("[invalid bearer token, %w]", err)
	}
	status = authenticationv1.TokenReviewStatus{Authenticated: true, Audiences: audiences, User: s.userInfo(c.Subject)}
	status.User.Extra = c.extra()
	return status, nil
}

func (s *Server) checkRequestedToken(c *claims) error {
	over := s.engine.Timestamp().Unix() - leewaySeconds
	if c.Expires <= over {
		return errors.New("service account token has expired")
	}
	for kind, name := range c.bindings() {
		if *name == nil || kind == "Node" && c.Kubernetes.Pod != nil { // a pod's node is only for information
			continue
		}
		obj := s.claimed(c, kind, (*name).Name)
		if obj == nil || obj.GetUID() != (*name).UID || obj.GetDeletionTimestamp() != nil && obj.GetDeletionTimestamp().Unix() <= over {
			return errors.New("service account token has been invalidated")
		}
	}
	return nil
}

// checkSecretToken also notes on the Secret the day of its use.
//
//nolint:staticcheck // the messages are a real server's
func (s *Server) checkSecretToken(token string, payload []byte) error {
	var c secretClaims
	_ = json.Unmarshal(payload, &c) // SecretToken encoded it
	secret := store.ViewOf[*corev1.Secret](s.engine.Store).Get(store.Key{Namespace: c.Namespace, Name: c.Secret})
	switch account := s.account(c.Namespace, c.Account); {
	case secret == nil || secret.DeletionTimestamp != nil:
		return errors.New("Token has been invalidated")
	case string(secret.Data[corev1.ServiceAccountTokenKey]) != token:
		return errors.New("Token does not match server's copy")
	case account == nil || account.DeletionTimestamp != nil || account.UID != c.AccountUID:
		return fmt.Errorf("ServiceAccount %s/%s has been deleted", c.Namespace, c.Account)
	}
	if today := s.engine.Loop.Now().Format(time.DateOnly); secret.Labels[lastUsedLabel] != today {
		secret = secret.DeepCopy()
		metav1.SetMetaDataLabel(&secret.ObjectMeta, lastUsedLabel, today)
		_ = s.engine.Client("apiserver").Update(secret) // a refusal is in the trace, and does not spoil the token
	}
	return nil
}

func (s *Server) account(namespace, name string) *corev1.ServiceAccount {
	return store.ViewOf[*corev1.ServiceAccount](s.engine.Store).Get(store.Key{Namespace: namespace, Name: name})
}

// userInfo describes a caller. All but service accounts are administrators.
func (s *Server) userInfo(name string) authenticationv1.UserInfo {
	namespace, account, named := strings.Cut(strings.TrimPrefix(name, accountPrefix), ":")
	if !named || !strings.HasPrefix(name, accountPrefix) {
		return authenticationv1.UserInfo{Username: name, Groups: []string{"system:masters", "system:authenticated"}}
	}
	info := authenticationv1.UserInfo{Username: name, Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}}
	if stored := s.account(namespace, account); stored != nil {
		info.UID = string(stored.UID)
	}
	return info
}

// extra names the token, and the pod and node that it is bound to.
func (c *claims) extra() map[string]authenticationv1.ExtraValue {
	if c.ID == "" {
		return nil
	}
	const prefix = "authentication.kubernetes.io/"
	extra := map[string]authenticationv1.ExtraValue{prefix + "credential-id": {"JTI=" + c.ID}}
	for kind, bound := range map[string]*claimedName{"pod": c.Kubernetes.Pod, "node": c.Kubernetes.Node} {
		if bound != nil {
			extra[prefix+kind+"-name"] = []string{bound.Name}
		}
		if bound != nil && bound.UID != "" {
			extra[prefix+kind+"-uid"] = []string{string(bound.UID)}
		}
	}
	return extra
}
