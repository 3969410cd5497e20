package httpdoor

import (
	"crypto/subtle"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

// Guarded returns a handler that lets through only the requests that bear the token, or a service account's.
func (d *Door) Guarded(token string) http.Handler {
	guarded := *d
	guarded.token = token
	_ = d.engine.Do(func() error { // a cluster that cannot be reached authenticates nobody either
		apiserver.Of(d.engine).KeepKeySecret(token)
		return nil
	})
	return &guarded
}

// admit answers a request as the service account whose token it bears, or else as the door's own caller.
func (d *Door) admit(r *http.Request) (*reply, error) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "bearer") {
		token = ""
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(d.token)) == 1 {
		return d.answer(r)
	}
	var status authenticationv1.TokenReviewStatus
	if err := d.engine.Do(func() error {
		status, _ = apiserver.Of(d.engine).Authenticate(&authenticationv1.TokenReviewSpec{Token: token}) // a caller is not told why
		return nil
	}); err != nil {
		return nil, err
	}
	if !status.Authenticated {
		return refusal(plainJSON, apierrors.NewUnauthorized("Unauthorized")), nil
	}
	account := *d
	account.actor, account.user = status.User.Username, &status.User
	return account.answer(r)
}
