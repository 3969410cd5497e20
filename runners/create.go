package runners

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/runners/internal/polling"
)

// creating returns a call that creates obj, which it takes over, once however often it is made. The caller
// has found the name free, so an object that turns up after a try whose reply was lost is that try's.
func creating(api kindClient, obj metav1.Object) func(context.Context) (metav1.Object, error) {
	obj.SetResourceVersion("") // the server answers a copy of what was read with a 500, which looks transient
	unsure := false
	return func(ctx context.Context) (metav1.Object, error) {
		// Looking first also keeps a quota, which the lost try has filled, from refusing the next.
		if unsure {
			if found, err := api.get(ctx, obj.GetName()); !apierrors.IsNotFound(err) {
				return found, err
			}
		}
		created, err := api.create(ctx, obj)
		switch {
		case unsure && apierrors.IsAlreadyExists(err):
			err = fmt.Errorf("%w, as an earlier try has just landed: %w", polling.ErrNotYet, err)
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`):
			err = fmt.Errorf("%w, as the namespace is new: %w", polling.ErrNotYet, err)
		}
		unsure = unsure || perhapsApplied(err)
		return created, err
	}
}

// perhapsApplied reports whether a write may have happened in spite of its error.
func perhapsApplied(err error) bool {
	var status apierrors.APIStatus
	return err != nil && (!errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError || status.Status().Code == http.StatusRequestTimeout)
}

// create makes an object whose name the caller has found free.
func (o *operation) create(ctx context.Context, api kindClient, obj metav1.Object) (created metav1.Object, err error) {
	try := creating(api, obj)
	err = o.retry(ctx, func(ctx context.Context) (err error) {
		created, err = try(ctx)
		return err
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
