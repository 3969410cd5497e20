package kubeletsim_test

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// addPodsInEveryState adds the pods that a real kubelet was asked about.
func addPodsInEveryState(t *testing.T, c *sim.Cluster) {
	add := func(name string, change func(*corev1.PodSpec), behaviors ...kubeletsim.Behavior) {
		pod := sim.Pod(name)
		change(&pod.Spec)
		require.NoError(t, c.Script(sim.Named(name), append([]kubeletsim.Behavior{kubeletsim.Defaults()}, behaviors...)...))
		require.NoError(t, c.Add(pod))
	}
	plain := func(*corev1.PodSpec) {}
	box := func(name string) corev1.Container { return corev1.Container{Name: name, Image: "box:1"} }
	missing := corev1.LocalObjectReference{Name: "missing"}
	add("one", plain, kubeletsim.Logs("a", "b"))
	add("two", func(p *corev1.PodSpec) {
		p.InitContainers, p.Containers = []corev1.Container{box("i")}, []corev1.Container{box("a"), box("b")}
	}, kubeletsim.Logs("init").In("i"))
	add("initing", func(p *corev1.PodSpec) { p.InitContainers = []corev1.Container{box("i")} }, kubeletsim.KeepsRunning().In("i"))
	add("unsched", func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"a": "b"} })
	add("absent", func(p *corev1.PodSpec) { p.NodeName = "nowhere" })
	add("crash", plain, kubeletsim.Logs("run"), kubeletsim.ExitsAfter(0, 1))
	add("done", func(p *corev1.PodSpec) { p.RestartPolicy = corev1.RestartPolicyNever }, kubeletsim.Logs("bye"), kubeletsim.ExitsAfter(0, 0))
	add("never", func(p *corev1.PodSpec) { p.Containers[0].ImagePullPolicy = corev1.PullNever }, kubeletsim.Unpullable())
	add("novol", func(p *corev1.PodSpec) {
		p.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: missing}}}}
		p.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "v", MountPath: "/v"}}
	})
	add("noenv", func(p *corev1.PodSpec) {
		p.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: missing}}}
	})
	add("rejected", func(p *corev1.PodSpec) { p.NodeName, p.NodeSelector = "node-1", map[string]string{"a": "b"} })
	require.NoError(t, c.Advance(20*time.Second))
	require.NoError(t, c.Script(sim.Named("one"), kubeletsim.Logs("c")))
	require.NoError(t, c.Advance(5*time.Second))
}

// The answers are those of a 1.34.3 API server and kubelet.
func TestLogsAnswerAsARealKubelet(t *testing.T) {
	type options = corev1.PodLogOptions
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		addPodsInEveryState(t, c)
		for _, tc := range []struct {
			pod  string
			opts options
			code int32
			want string
		}{
			{"one", options{}, 0, "a\nb\nc\n"},
			{"one", options{TailLines: ptr.To[int64](1)}, 0, "c\n"},
			{"one", options{TailLines: ptr.To[int64](0)}, 0, ""},
			{"one", options{LimitBytes: ptr.To[int64](3)}, 0, "a\nb"},
			{"one", options{SinceSeconds: ptr.To[int64](1)}, 0, ""},
			{"one", options{SinceSeconds: ptr.To[int64](6), Timestamps: true}, 0, "2000-01-01T00:00:20.000000000Z c\n"},
			{"one", options{TailLines: ptr.To[int64](-1)}, 422, `PodLogOptions "one" is invalid: tailLines: Invalid value: -1: must be greater than or equal to 0`},
			{"one", options{LimitBytes: ptr.To[int64](0)}, 422, `PodLogOptions "one" is invalid: limitBytes: Invalid value: 0: must be greater than 0`},
			{"one", options{SinceSeconds: ptr.To[int64](0)}, 422, `PodLogOptions "one" is invalid: sinceSeconds: Invalid value: 0: must be greater than 0`},
			{"one", options{SinceSeconds: ptr.To[int64](1), SinceTime: ptr.To(metav1.Now())}, 422, "PodLogOptions \"one\" is invalid: []: Forbidden: at most one of `sinceTime` or `sinceSeconds` may be specified"},
			{"one", options{Stream: ptr.To("Stdout")}, 422, `PodLogOptions "one" is invalid: stream: Forbidden: may not be specified`},
			{"one", options{Previous: true}, 400, `previous terminated container "main" in pod "one" not found`},
			{"one", options{Container: "zz"}, 400, "container zz is not valid for pod one"},
			{"two", options{}, 400, "a container name must be specified for pod two, choose one of: [i a b]"},
			{"two", options{Container: "i"}, 0, "init\n"},
			{"initing", options{}, 400, `container "main" in pod "initing" is waiting to start: PodInitializing`},
			{"initing", options{Container: "i"}, 0, ""},
			{"unsched", options{}, 0, ""},
			{"absent", options{}, 404, `pods "nowhere" not found`},
			{"crash", options{}, 0, "run\n"},
			{"crash", options{Previous: true}, 0, "run\n"},
			{"done", options{Follow: true}, 0, "bye\n"},
			{"never", options{}, 400, `container "main" in pod "never" is waiting to start: ErrImageNeverPull`},
			{"novol", options{}, 400, `container "main" in pod "novol" is waiting to start: ContainerCreating`},
			{"noenv", options{}, 400, `container "main" in pod "noenv" is waiting to start: CreateContainerConfigError`},
			{"rejected", options{}, 400, `container "main" in pod "rejected" is not available`},
			{"missing", options{}, 404, `pods "missing" not found`},
		} {
			result := c.RESTClientset().CoreV1().Pods("default").GetLogs(tc.pod, &tc.opts).Do(t.Context())
			if status := (*apierrors.StatusError)(nil); tc.code != 0 {
				require.ErrorAs(t, result.Error(), &status, tc.pod)
				require.Equal(t, tc.want, status.ErrStatus.Message)
				require.Equal(t, tc.code, status.ErrStatus.Code, tc.want)
				continue
			}
			body, err := result.Raw()
			require.NoError(t, err, tc.pod)
			require.Equal(t, tc.want, string(body), "%s %+v", tc.pod, tc.opts)
		}
	}, sim.WithNodes(1))
}

func TestAFollowedLogGetsNewLinesAndEndsWithItsContainer(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Named("a"), kubeletsim.Logs("first"), kubeletsim.ExitsAfter(time.Minute, 1)))
		require.NoError(t, c.Add(sim.Pod("a")))
		require.NoError(t, c.Settle())
		stream, err := c.RESTClientset().CoreV1().Pods("default").GetLogs("a", &corev1.PodLogOptions{Follow: true}).Stream(t.Context())
		require.NoError(t, err)
		time.AfterFunc(10*time.Second, func() { _ = c.Script(sim.Named("a"), kubeletsim.Logs("second")) })

		lines, began := bufio.NewReader(stream), time.Now()
		for _, want := range []struct {
			line    string
			err     error
			seconds float64
		}{{"first\n", nil, 0}, {"second\n", nil, 10}, {"", io.EOF, 60}} {
			line, err := lines.ReadString('\n')
			require.Equal(t, want.line, line)
			require.Equal(t, want.err, err)
			require.InDelta(t, want.seconds, time.Since(began).Seconds(), 1)
		}
		require.NoError(t, stream.Close())
	}, sim.WithNodes(1))
}

func TestAFixtureHasLogsAndRunsCommands(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		require.NoError(t, c.Script(sim.Named("a"), kubeletsim.Logs("one\ntwo\n")))
		body, err := c.RESTClientset().CoreV1().Pods("default").GetLogs("a", &corev1.PodLogOptions{TailLines: ptr.To[int64](1)}).DoRaw(t.Context())
		require.NoError(t, err)
		require.Equal(t, "two\n", string(body))
		require.Equal(t, "a\n", run(t, c, "a", "hostname"))
	}, sim.WithObjects(sim.Pod("a", sim.Ready)))
}
