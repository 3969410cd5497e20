package conformance

import (
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func tokens(s *session) {
	accounts := s.client.CoreV1().ServiceAccounts(s.ns)
	request := func(label, account string, spec authenticationv1.TokenRequestSpec) string {
		token, err := accounts.CreateToken(s.ctx, account, &authenticationv1.TokenRequest{Spec: spec}, createOpts)
		if s.outcome(label, err, false); err != nil {
			return ""
		}
		show(s, "  spec", token.Spec)
		s.notef("  %s/%s, %d parts, lasts %s", token.Namespace, token.Name, strings.Count(token.Status.Token, ".")+1, token.Status.ExpirationTimestamp.Sub(token.CreationTimestamp.Time).Round(time.Minute))
		return token.Status.Token
	}
	review := func(label, token string, audiences ...string) {
		result, err := s.client.AuthenticationV1().TokenReviews().Create(s.ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences}}, createOpts)
		if s.answer(label, err); err == nil {
			status := result.Status
			s.notef("  %t %q %v %v %q", status.Authenticated, status.User.Username, status.User.Groups, status.Audiences, status.Error)
		}
	}
	bound := func(kind, name string) authenticationv1.TokenRequestSpec {
		return authenticationv1.TokenRequestSpec{BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: kind, Name: name}}
	}
	must(accounts.Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("other")}, createOpts))
	must(s.pods().Create(s.ctx, newPod("p", "a", ""), createOpts))
	s.addSecrets("a")

	review("review", request("defaults", "default", authenticationv1.TokenRequestSpec{}))
	token := request("audience", "default", authenticationv1.TokenRequestSpec{Audiences: []string{"a"}, ExpirationSeconds: ptr.To[int64](600)})
	review("for that audience", token, "b", "a")
	review("for the API server", token)
	review("not a token", "nonsense")
	review("empty", "")
	request("too short", "default", authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](599)})
	request("absent account", "absent", authenticationv1.TokenRequestSpec{})
	request("bound to a pod", "default", bound("Pod", "p"))
	request("to another's pod", "other", bound("Pod", "p"))
	request("to an absent pod", "default", bound("Pod", "q"))
	request("to a config map", "default", bound("ConfigMap", "a"))
	mismatched := bound("Secret", "a")
	mismatched.BoundObjectRef.UID = otherUID
	request("to another UID", "default", mismatched)
	token = request("to a secret", "default", bound("Secret", "a"))
	check(s.client.CoreV1().Secrets(s.ns).Delete(s.ctx, "a", deleteOpts))
	s.settle()
	review("once that has gone", token)
}
