package runners

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// An operation is one call of a runner that concerns pods. All its steps share one timeout.
type operation struct {
	*config
	client    kubernetes.Interface
	namespace string
	subject   string // such as "deployment default/web"
	deadline  polling.Wait

	status   StartupStatus
	polled   bool
	obstacle string // why the last poll was not enough, beyond its counts; each cause follows "; "
}

func newOperation(ctx context.Context, c kubernetes.Interface, noun, namespace, name string, opts []Option) (*operation, error) {
	if ctx == nil {
		return nil, errNoContext
	}
	config, err := configFor(c, opts, namespace, name)
	if err != nil {
		return nil, err
	}
	namespace = orDefault(namespace)
	o := &operation{config: config.fromNow(), client: c, namespace: namespace, subject: fmt.Sprintf("%s %s/%s", noun, namespace, name)}
	o.deadline = o.wait(o.state)
	return o, nil
}

func (r Ref) operation(ctx context.Context, c kubernetes.Interface, opts []Option) (*operation, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	return newOperation(ctx, c, strings.ToLower(string(r.Kind)), r.Namespace, r.Name, opts)
}

func (o *operation) state() string {
	if !o.polled {
		return "no pods seen yet" + o.obstacle
	}
	return o.status.String() + o.obstacle
}

// result says what an error is about.
func (o *operation) result(verb string, err error) (StartupStatus, error) {
	if err != nil {
		err = fmt.Errorf("%s %s: %w", verb, o.subject, err)
	}
	return o.status, err
}

// retry repeats a call that may be made twice, while it fails in a transient way.
func (o *operation) retry(ctx context.Context, call func(context.Context) error) error {
	return o.deadline.Until(ctx, untilAnswered(call))
}

func (o *operation) listPods(ctx context.Context, opts metav1.ListOptions) ([]corev1.Pod, error) {
	list, err := o.client.CoreV1().Pods(o.namespace).List(ctx, opts)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// report takes the result of a poll, and passes it on.
func (o *operation) report(status StartupStatus, obstacle string) error {
	before := o.state()
	o.status, o.obstacle, o.polled = status, obstacle, true
	if now := o.state(); now != before {
		o.logger.Debug("waiting", "for", o.subject, "status", now)
	}
	if o.progress != nil {
		o.progress(status)
	}
	if o.csv != nil {
		return o.csv.write(o.clock.Now(), o.subject, status)
	}
	return nil
}

// find returns nil if there is no such object.
func (o *operation) find(ctx context.Context, api kindClient, name string) (found metav1.Object, err error) {
	err = o.retry(ctx, func(ctx context.Context) error {
		obj, err := api.get(ctx, name)
		if err == nil {
			found = obj
		} else if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	return found, err
}
