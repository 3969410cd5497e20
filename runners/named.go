package runners

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type copyable[T any] interface {
	metav1.Object
	DeepCopy() T
}

type namedClient[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// creating returns a call that creates obj once, however often it is made. The caller has
// found the name free, so an object that turns up after a try whose reply was lost is that try's.
func creating[T copyable[T]](client namedClient[T], obj T, created *T) func(context.Context) error {
	unsure := false
	return func(ctx context.Context) error {
		got, err := client.Create(ctx, obj.DeepCopy(), metav1.CreateOptions{})
		// A quota that the first try filled refuses the second before the name is looked at.
		if unsure && (apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err)) {
			if found, lookup := client.Get(ctx, obj.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(lookup) {
				got, err = found, lookup
			}
		}
		if err == nil {
			*created = got
		}
		unsure = unsure || perhapsApplied(err)
		return err
	}
}

// perhapsApplied reports whether a write may have happened in spite of its error.
func perhapsApplied(err error) bool {
	var status apierrors.APIStatus
	return err != nil && (!errors.As(err, &status) || status.Status().Code >= http.StatusInternalServerError || status.Status().Code == http.StatusRequestTimeout)
}

// deleteNamed deletes the object that has the name now, and waits until that one is gone.
func deleteNamed(ctx context.Context, config *config, api kindClient, name string) error {
	var first metav1.Object
	return config.clear(ctx, func(ctx context.Context) (string, error) {
		for deleted := false; ; deleted = true {
			obj, err := api.get(ctx, name)
			switch {
			case apierrors.IsNotFound(err) || err == nil && first != nil && obj.GetUID() != first.GetUID():
				return "", nil
			case err != nil:
				return "", err
			case deleted || obj.GetDeletionTimestamp() != nil:
				first = obj
				return lingering("it", obj), nil
			}
			first = obj
			if err := deleteOnce(ctx, api, obj); err != nil {
				return "", err
			}
		}
	})
}

// deleteOnce deletes obj, unless it is going already.
func deleteOnce(ctx context.Context, api kindClient, obj metav1.Object) error {
	if obj.GetDeletionTimestamp() != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return deleteExactly(ctx, api, obj, nil)
}

// lingering says that a deleted object is still there, and what holds it.
func lingering(subject string, obj metav1.Object) string {
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("%s is still there, with the finalizers %q", subject, finalizers)
	}
	return subject + " is still there"
}
