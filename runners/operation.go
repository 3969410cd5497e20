package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"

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

func newOperation(ctx context.Context, c kubernetes.Interface, namespace, subject string, opts []Option) (*operation, error) {
	if ctx == nil || isNilValue(c) {
		return nil, errors.New("runners: the context and the client must not be nil")
	}
	config, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	o := &operation{config: config, client: c, namespace: cmp.Or(namespace, metav1.NamespaceDefault), subject: subject}
	o.deadline = config.wait(o.state)
	return o, nil
}

func (r Ref) operation(ctx context.Context, c kubernetes.Interface, opts []Option) (*operation, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	return newOperation(ctx, c, r.Namespace, r.String(), opts)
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
	return o.deadline.Until(ctx, func(ctx context.Context) (bool, error) {
		err := call(ctx)
		return err == nil, err
	})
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

// create makes an object whose name the caller has found free. So if an attempt fails without
// saying whether it was applied, an object of that name is taken for its result.
func (o *operation) create(ctx context.Context, api kindClient, obj metav1.Object) (created metav1.Object, err error) {
	unsure := false
	err = o.deadline.Until(ctx, func(ctx context.Context) (done bool, err error) {
		// Looking first also keeps a quota, which the lost attempt has filled, from refusing the next.
		if unsure {
			if created, err = api.get(ctx, obj.GetName()); !apierrors.IsNotFound(err) {
				return err == nil, err
			}
		}
		created, err = api.create(ctx, obj)
		if apierrors.IsAlreadyExists(err) {
			if !unsure {
				return true, err
			}
			created, err = api.get(ctx, obj.GetName())
		}
		unsure = true
		return err == nil, err
	})
	return created, err
}

// createNew makes an object that must not exist. It completes a generateName itself, since
// after a lost reply nobody could tell which name the server had chosen.
func (o *operation) createNew(ctx context.Context, api kindClient, obj metav1.Object) (metav1.Object, error) {
	generate := obj.GetName() == ""
	for attempt := 0; ; attempt++ {
		if generate {
			obj.SetName(o.generateName(obj.GetGenerateName(), attempt))
		}
		existing, err := o.find(ctx, api, obj.GetName())
		if err != nil {
			return nil, err
		}
		var created metav1.Object
		if existing == nil {
			created, err = o.create(ctx, api, obj)
		} else {
			err = alreadyThere(obj.GetName())
		}
		if !generate || !apierrors.IsAlreadyExists(err) || attempt == maxNameAttempts {
			return created, err
		}
	}
}

const maxNameAttempts = 1000

// generateName draws on the clock, so that a simulated run repeats.
func (o *operation) generateName(prefix string, attempt int) string {
	return prefix[:min(len(prefix), 55)] + shortHash(fmt.Append(nil, o.clock.Now().UnixNano(), attempt))
}

func shortHash(data []byte) string {
	hash := fnv.New32a()
	_, _ = hash.Write(data)
	return fmt.Sprintf("%08x", hash.Sum32())
}

// nameOrPattern returns an object's name, or one like those of its generateName.
func nameOrPattern(obj metav1.Object) string {
	if obj.GetName() == "" && obj.GetGenerateName() != "" {
		return obj.GetGenerateName() + "xxxxxxxx"
	}
	return obj.GetName()
}

func alreadyThere(name string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusConflict, Reason: metav1.StatusReasonAlreadyExists, Message: fmt.Sprintf("%q already exists", name),
	}}
}
