package sim_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/fakecluster/fakecluster/sim"
)

// podsPerClientset is how many pods a clientset gets before it is renewed, off the clock.
const podsPerClientset = 300

// BenchmarkCreatePod times one Create of the same pod through each clientset. All keep their actions.
// A cluster reacts only once time moves, so its reaction counts only in "until-Ready".
func BenchmarkCreatePod(b *testing.B) {
	cluster := func(nodes int) *sim.Cluster {
		c, err := sim.New(sim.WithNodes(nodes))
		require.NoError(b, err)
		return c
	}
	for _, side := range []struct {
		name string
		// open returns a clientset, and what follows its last Create, on the clock.
		open func() (*fake.Clientset, func() error)
	}{
		{"NewSimpleClientset", func() (*fake.Clientset, func() error) { return fake.NewSimpleClientset(), nil }}, //nolint:staticcheck // it is the peer
		{"NewClientset", func() (*fake.Clientset, func() error) { return fake.NewClientset(), nil }},
		{"fakecluster/nodes=0", func() (*fake.Clientset, func() error) { return cluster(0).Client(), nil }},
		{"fakecluster/nodes=10", func() (*fake.Clientset, func() error) { return cluster(10).Client(), nil }},
		{"fakecluster/nodes=10/until-Ready", func() (*fake.Clientset, func() error) { c := cluster(10); return c.Client(), c.Settle }},
	} {
		b.Run(side.name, func(b *testing.B) { benchmarkCreatePod(b, side.open) })
	}
}

func benchmarkCreatePod(b *testing.B, open func() (*fake.Clientset, func() error)) {
	pods := make([]*corev1.Pod, podsPerClientset)
	for i := range pods {
		pods[i] = webPod(fmt.Sprint("web-", i))
	}
	b.ResetTimer()
	for left := b.N; left > 0; left -= len(pods) {
		b.StopTimer()
		client, after := open()
		b.StartTimer()
		for _, pod := range pods[:min(left, len(pods))] {
			if _, err := client.CoreV1().Pods(pod.Namespace).Create(b.Context(), pod, metav1.CreateOptions{}); err != nil {
				b.Fatal(err)
			}
		}
		if after != nil {
			require.NoError(b, after())
		}
	}
}

// webPod is a pod as people write them, with labels, a port, variables, resources, a probe and a volume.
func webPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: name,
			Labels:      map[string]string{"app.kubernetes.io/name": "web", "app.kubernetes.io/version": "1.4.2", "tier": "frontend"},
			Annotations: map[string]string{"prometheus.io/scrape": "true"},
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: "web", Image: "registry.example.com/shop/web:1.4.2",
				Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
				Env:   []corev1.EnvVar{{Name: "LOG_LEVEL", Value: "info"}, {Name: "PORT", Value: "8080"}},
				Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
					Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
				},
				ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")}}},
				VolumeMounts:   []corev1.VolumeMount{{Name: "cache", MountPath: "/var/cache/web"}},
			}},
			Volumes: []corev1.Volume{{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		},
	}
}
