package apiserver

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Failure returns a Status error that has no details.
func Failure(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func success(code int32) *metav1.Status {
	return &metav1.Status{Status: metav1.StatusSuccess, Code: code}
}

// unclassified is how the real server reports an error that it has no reason for.
func unclassified(message string) error {
	return Failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, message)
}

// NoSuchResource is the answer to a path that the server does not have.
func NoSuchResource() error {
	return apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
}

// NoSuchMethod is the answer to a verb that a path does not take.
func NoSuchMethod() error {
	return apierrors.NewGenericServerResponse(http.StatusMethodNotAllowed, "", schema.GroupResource{}, "", "", 0, false)
}

// MaxBody is the size in bytes of the largest request.
const MaxBody = 3 << 20

// TooLarge is the answer to a body over MaxBody.
func TooLarge() error {
	return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", MaxBody))
}

// notSimulated refuses a request that a real server would answer.
func notSimulated(what, remedy string) error {
	return Failure(http.StatusNotImplemented, metav1.StatusReasonUnknown, fmt.Sprintf("fakecluster does not simulate %s: %s", what, remedy))
}
