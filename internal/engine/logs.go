package engine

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A Log returns what a container has written since the last call, and a channel that is
// closed when there may be more, or nil at the end. It needs the lock.
type Log func() (unread []byte, more <-chan struct{})

// A LogSource opens the log of a pod's container. The options are valid. A pod with no node has a nil log.
type LogSource func(pod *store.Entry, opts *corev1.PodLogOptions) (Log, error)
