// Package polling holds what the runners' wait loops have in common.
package polling

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// SystemClock is package time's clock, which in a synctest bubble is the bubble's.
type SystemClock struct{}

// Now returns the time.
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep waits for d, or until ctx is done.
func (SystemClock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ErrNotYet marks a refusal that will pass, whatever its status code.
var ErrNotYet = errors.New("not yet")

// Transient reports whether the same call may succeed later: after a fault of the
// network or the server, throttling, or a conflict. A context's error is not
// transient, nor is a failure to agree on TLS.
func Transient(err error) bool {
	if errors.Is(err, ErrNotYet) {
		return true
	}
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return !ended(err) && !untrusted(err)
	}
	switch code := status.Status().Code; code {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	}
}

// ended tells a context's error from the timeout of one dial or one request, which also
// matches DeadlineExceeded. Within a request the two look alike, so loops check their context too.
func ended(err error) bool {
	inRequest := has[*url.Error](err) || has[*net.OpError](err) || err != nil && strings.Contains(err.Error(), "reading response body")
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) && !inRequest
}

func untrusted(err error) bool {
	var alert *net.OpError // how crypto/tls reports that the server refused the client's certificate
	if errors.As(err, &alert) && alert.Op == "remote error" && strings.Contains(alert.Error(), "certificate") {
		return true
	}
	return has[*tls.CertificateVerificationError](err) || has[tls.RecordHeaderError](err) || errors.Is(err, http.ErrSchemeMismatch) ||
		has[x509.UnknownAuthorityError](err) || has[x509.HostnameError](err) || has[x509.CertificateInvalidError](err)
}

func has[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}
