package runners

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// ErrUnexpected is wrapped by the error of a check that failed, and of a wait for what can no longer happen.
var ErrUnexpected = errors.New("not as expected")

func (c *config) until(ctx context.Context, state func() string, step func(context.Context) (done bool, err error)) error {
	if ctx == nil {
		return errNoContext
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
	return c.until(ctx, nil, untilAnswered(call))
}

func untilAnswered(call func(context.Context) error) func(context.Context) (done bool, err error) {
	return func(ctx context.Context) (bool, error) {
		err := call(ctx)
		return !mayPass(err), err
	}
}

// mayPass reports whether err is one to try again after. A name that is taken is a 409 too, but stays taken.
func mayPass(err error) bool {
	return errors.Is(err, polling.ErrNotYet) || err != nil && polling.Transient(err) && !apierrors.IsAlreadyExists(err) && !isVerdict(err)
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
