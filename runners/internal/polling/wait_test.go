package polling_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

var errTimeout = errors.New("timed out")

func minute() polling.Wait {
	return polling.Wait{
		Clock: polling.SystemClock{}, Start: time.Now(), Timeout: time.Minute, Interval: time.Second,
		ErrTimeout: errTimeout, State: func() string { return "half way" },
	}
}

func hang(ctx context.Context) (bool, error) {
	<-ctx.Done()
	return false, &url.Error{Op: "Get", Err: ctx.Err()}
}

func TestTheTimeoutEndsACallThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := minute()
		err := w.Until(t.Context(), hang)
		require.ErrorIs(t, err, errTimeout)
		require.ErrorContains(t, err, "half way")
		require.Equal(t, time.Minute, time.Since(w.Start))
	})
}

func TestTheCallersDeadlineIsNotTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := minute().Until(ctx, hang)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, errTimeout)
		require.ErrorContains(t, err, "half way")
	})
}

func TestTransient(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, badCertificate := (&http.Client{Transport: &http.Transport{}}).Get(server.URL)
	require.Error(t, badCertificate)

	for _, err := range []error{
		badCertificate, context.Canceled, fmt.Errorf("list: %w", context.DeadlineExceeded), apierrors.NewUnauthorized("who"),
		&url.Error{Err: context.Canceled}, &net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")},
	} {
		require.False(t, polling.Transient(err), "%v", err)
	}
	for _, err := range []error{io.ErrUnexpectedEOF, &url.Error{Err: context.DeadlineExceeded}, apierrors.NewServiceUnavailable("busy")} {
		require.True(t, polling.Transient(err), "%v", err)
	}
}
