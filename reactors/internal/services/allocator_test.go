package services

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// No recording fills the range of cluster IPs, which takes 65,533 Services.
func TestEveryClusterIPIsGivenOnce(t *testing.T) {
	e := engine.New(time.Unix(0, 0), 1)
	allocator, services := NewAllocator(e), store.ViewOf[*corev1.Service](e.Store)
	given := map[string]bool{}
	for {
		svc := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: strconv.Itoa(len(given))}}
		if err := allocator.Allocate(svc, nil, false); err != nil {
			require.EqualError(t, err, "Internal error occurred: failed to allocate a serviceIP: range is full")
			break
		}
		if given[svc.Spec.ClusterIP] {
			t.Fatalf("%s was given twice", svc.Spec.ClusterIP)
		}
		given[svc.Spec.ClusterIP] = true
		services.Put(svc, trace.Cause{})
	}
	require.Equal(t, 1<<16-3, len(given))
	require.False(t, given["10.96.0.0"] || given["10.96.0.1"] || given["10.96.255.255"])
}
