package engine

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fakecluster/fakecluster/internal/store"
)

// UsageWindow is the time that a measurement of CPU is said to cover. metrics-server's is 10 to 20 s.
const UsageWindow = 20 * time.Second

// A ContainerUsage is what one running container uses now.
type ContainerUsage struct {
	Name                  string
	CPUMilli, MemoryBytes int64
	// Shared is true if it is part of a total, and so changes as other pods come and go.
	Shared bool
}

// Usage says what containers use, and tells of the changes to it that no write shows. Listeners may queue work, but not write.
type Usage struct {
	// OfPod returns a pod's running containers, or none if its kubelet is down. It is nil if there are no kubelets.
	OfPod func(pod *store.Entry) []ContainerUsage
	// OfSystem returns what a node uses outside its pods, and whether its kubelet is up. It is set with OfPod.
	OfSystem func(node string) (memoryBytes int64, up bool)
	// Scripted, if it is set, hears that a user has said what a pod uses.
	Scripted func(*corev1.Pod)
	// Reshared, if it is set, hears that some total is now shared by more pods, or fewer.
	Reshared func()
}
