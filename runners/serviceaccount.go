package runners

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

// minTokenLifetime is the API server's.
const minTokenLifetime = 10 * time.Minute

// A ServiceAccount names the account that [ServiceAccountConfig] is to act as.
type ServiceAccount struct {
	Namespace string // "default" if empty
	Name      string
	// TokenLifetime is ten minutes or more. If zero, it is the server's default, an hour. The token is not renewed.
	TokenLifetime time.Duration
}

// ServiceAccountConfig requests a token through c, and returns a configuration that reaches the cluster
// as base does and has that token as its only credential. The account must exist, though it waits
// for a new namespace's "default".
//
// It drops base's WrapTransport. It cannot see into a Transport, so it keeps one only
// after a SelfSubjectReview through it has named the account; otherwise the error wraps [ErrUnexpected].
func ServiceAccountConfig(ctx context.Context, c kubernetes.Interface, base *rest.Config, account ServiceAccount, opts ...Option) (*rest.Config, error) {
	config, err := configFor(c, opts, account.Namespace, account.Name)
	switch {
	case err != nil:
		return nil, err
	case base == nil:
		return nil, errors.New("runners: the configuration must not be nil")
	case account.TokenLifetime != 0 && account.TokenLifetime < minTokenLifetime:
		return nil, fmt.Errorf("runners: a token's lifetime (%s) must be at least %s", account.TokenLifetime, minTokenLifetime)
	}
	config, account.Namespace = config.fromNow(), orDefault(account.Namespace)
	own := rest.AnonymousClientConfig(base)
	own.Transport = base.Transport
	if host, err := url.Parse(own.Host); err == nil && host.User != nil {
		host.User = nil
		own.Host = host.String()
	}
	err = config.clear(ctx, func(ctx context.Context) (string, error) {
		request := &authenticationv1.TokenRequest{}
		if account.TokenLifetime != 0 {
			request.Spec.ExpirationSeconds = ptr.To(int64(account.TokenLifetime / time.Second))
		}
		reply, err := c.CoreV1().ServiceAccounts(account.Namespace).CreateToken(ctx, account.Name, request, metav1.CreateOptions{})
		switch {
		case apierrors.IsNotFound(err) && account.Name == "default":
			return err.Error(), nil
		case err != nil:
			return "", err
		case reply.Status.Token == "":
			return "", fmt.Errorf("%w: the reply has no token", ErrUnexpected)
		}
		own.BearerToken = reply.Status.Token
		return "", nil
	})
	if err == nil && own.Transport != nil {
		err = account.check(ctx, config, own)
	}
	if err != nil {
		return nil, fmt.Errorf("act as service account %s/%s: %w", account.Namespace, account.Name, err)
	}
	return own, nil
}

func (a ServiceAccount) check(ctx context.Context, config *config, own *rest.Config) error {
	client, err := kubernetes.NewForConfig(own)
	if err != nil {
		return err
	}
	return config.insist(ctx, func(ctx context.Context) error {
		review, err := client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if err == nil && review.Status.UserInfo.Username != "system:serviceaccount:"+a.Namespace+":"+a.Name {
			return fmt.Errorf("%w: the configuration's Transport has credentials of its own, those of %q", ErrUnexpected, review.Status.UserInfo.Username)
		}
		return err
	})
}
