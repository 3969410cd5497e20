package runners

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// gone takes the result of a get, and reports whether the object that was seen earlier has been deleted or replaced.
func gone(seen, now metav1.Object, err error) bool {
	return apierrors.IsNotFound(err) || err == nil && now.GetUID() != seen.GetUID()
}

// deleteNamed deletes first or, if that is nil, the object that has the name now, and waits until that one is gone.
func deleteNamed(ctx context.Context, config *config, api kindClient, name string, first metav1.Object) error {
	return config.clear(ctx, func(ctx context.Context) (string, error) {
		for deleted := false; ; deleted = true {
			obj, err := api.get(ctx, name)
			switch {
			case apierrors.IsNotFound(err) || first != nil && gone(first, obj, err):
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

// deleteExactly spares another object of the same name, and does not mind if this one is gone.
func deleteExactly(ctx context.Context, api kindClient, obj metav1.Object, policy *metav1.DeletionPropagation) error {
	err := api.delete(ctx, obj.GetName(), metav1.DeleteOptions{PropagationPolicy: policy, Preconditions: &metav1.Preconditions{UID: ptr.To(obj.GetUID())}})
	if apierrors.IsConflict(err) {
		if now, getErr := api.get(ctx, obj.GetName()); gone(obj, now, getErr) {
			return nil
		}
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
