package forecast

import "time"

// The waits of the controllers.
const (
	// DisruptionTimeout is how long an eviction counts against a budget if its pod is not deleted.
	DisruptionTimeout = 2 * time.Minute
	// MaxWaitForUnmount is how long a node that is not Ready, or is gone, has to say that it has unmounted a volume.
	MaxWaitForUnmount = 6 * time.Minute
	// NamespacePause is how long the real namespace controller waits for every API server to refuse new content.
	NamespacePause = 5 * time.Second
	// PodGCPeriod is how often the pod garbage collector looks.
	PodGCPeriod = 20 * time.Second
	// NodeQuarantine is how long a missing node has to turn up before its pods are collected.
	NodeQuarantine = 40 * time.Second
)
