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
func TestTheLastClusterIPs(t *testing.T) {
	e := engine.New(time.Unix(0, 0), 1, 0)
	allocator, services := NewAllocator(e), store.ViewOf[*corev1.Service](e.Store)
	service := func(name, ip string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name}, Spec: corev1.ServiceSpec{ClusterIP: ip}}
	}
	for offset := 3; offset < broadcastOffset-1; offset++ {
		services.Put(service(strconv.Itoa(offset), ipAt(offset).String()), trace.Cause{})
	}
	for _, want := range []string{"10.96.255.254", "10.96.0.2"} {
		svc := service(want, "")
		require.NoError(t, allocator.Allocate(svc, nil, false))
		require.Equal(t, want, svc.Spec.ClusterIP)
		services.Put(svc, trace.Cause{})
	}
	require.EqualError(t, allocator.Allocate(service("a", ""), nil, false), "Internal error occurred: failed to allocate a serviceIP: range is full")
}
