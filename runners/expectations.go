package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// ErrUnexpected is wrapped by the error of a check that failed, and of a wait for what can no longer happen.
var ErrUnexpected = errors.New("not as expected")

// configFor checks the client, the options, and the names that a call was given.
func configFor(c kubernetes.Interface, opts []Option, names ...string) (*config, error) {
	if isNilValue(c) {
		return nil, errors.New("runners: the client must not be nil")
	}
	for _, name := range names {
		if err := validateObjectName(metav1.NamespaceDefault, name); err != nil {
			return nil, err
		}
	}
	return newConfig(opts)
}

func orDefault(namespace string) string { return cmp.Or(namespace, metav1.NamespaceDefault) }

func (c *config) until(ctx context.Context, state func() string, step func(context.Context) (done bool, err error)) error {
	if ctx == nil {
		return errors.New("the context must not be nil")
	}
	return c.wait(state).Until(ctx, step)
}

// A look is one poll. It returns what stands in the way, or "" if nothing does.
type look func(context.Context) (obstacle string, err error)

// clear polls until nothing stands in the way. An error that wraps one of the package's own verdicts ends it at once.
func (c *config) clear(ctx context.Context, poll look) error {
	last := "no poll got an answer"
	return c.until(ctx, func() string { return last }, func(ctx context.Context) (bool, error) {
		obstacle, err := poll(ctx)
		if obstacle != "" && obstacle != last {
			last = obstacle
			c.logger.DebugContext(ctx, "waiting", "obstacle", obstacle)
		}
		return isVerdict(err) || err == nil && obstacle == "", err
	})
}

// insist repeats a call that is safe to repeat, until it succeeds or is refused for good.
func (c *config) insist(ctx context.Context, call func(context.Context) error) error {
	return c.until(ctx, nil, func(ctx context.Context) (bool, error) {
		err := call(ctx)
		return !mayPass(err), err
	})
}

// mayPass reports whether err is one to try again after. A name that is taken is a 409 too, but stays taken.
func mayPass(err error) bool {
	return err != nil && polling.Transient(err) && !apierrors.IsAlreadyExists(err) && !isVerdict(err)
}

func isVerdict(err error) bool {
	return slices.ContainsFunc([]error{ErrUnexpected, ErrOutOfBounds, ErrProgressDeadline, ErrFailed, ErrDeleted}, func(v error) bool { return errors.Is(err, v) })
}

// during says what was being done when err, which may be nil, happened.
func during(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
