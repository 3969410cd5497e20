package kubeletsim_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/exec"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/sim"
)

// run returns the output of a line of shell, which must succeed.
func run(t *testing.T, c *sim.Cluster, pod, line string) string {
	t.Helper()
	stdout, stderr, err := c.Exec(t.Context(), "default", pod, "", "sh", "-c", line)
	require.NoError(t, err, stderr)
	return stdout
}

func mounting(pod *corev1.Pod, name string, source corev1.VolumeSource) *corev1.Pod {
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	main := &pod.Spec.Containers[0]
	main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	return pod
}

// The answers are those of kubectl exec on a 1.34.3 kubelet.
func TestExecIsRefusedAsOnARealKubelet(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		addPodsInEveryState(t, c)
		for _, tc := range []struct{ pod, container, want string }{
			{"two", "zz", "container zz is not valid for pod two"},
			{"two", "i", `Internal error occurred: unable to upgrade connection: container not found ("i")`},
			{"initing", "main", `Internal error occurred: unable to upgrade connection: container not found ("main")`},
			{"unsched", "", "pod unsched does not have a host assigned"},
			{"absent", "", `pods "nowhere" not found`},
			{"crash", "", `Internal error occurred: unable to upgrade connection: container not found ("main")`},
			{"done", "", "cannot exec into a container in a completed pod; current phase is Succeeded"},
			{"rejected", "", "cannot exec into a container in a completed pod; current phase is Failed"},
			{"missing", "", `pods "missing" not found`},
		} {
			_, _, err := c.Exec(t.Context(), "default", tc.pod, tc.container, "true")
			require.EqualError(t, err, tc.want)
		}

		_, _, err := c.Exec(t.Context(), "default", "one", "", "sh", "-c", "exit 3")
		require.Equal(t, 3, err.(exec.CodeExitError).Code) //nolint:errorlint // callers of remotecommand assert the type
		require.EqualError(t, err, "command terminated with exit code 3")
		_, _, err = c.Exec(t.Context(), "default", "one", "", "redis-cli", "ping")
		require.EqualError(t, err, `"redis-cli ping" is not simulated: answer it with kubeletsim.OnExec`)

		require.NoError(t, c.StopKubelet("node-1"))
		_, _, err = c.Exec(t.Context(), "default", "one", "", "true")
		require.ErrorContains(t, err, "10250: connect: connection refused")

		err = c.RESTClientset().CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name("one").SubResource("exec").Do(t.Context()).Error()
		require.EqualError(t, err, "fakecluster does not simulate pods/exec over HTTP: call the cluster's Exec method")
	}, sim.WithNodes(1))
}

// The answers are those of pods on a 1.34.3 kubelet.
func TestHostnames(t *testing.T) {
	long := strings.Repeat("x", 62)
	for _, tc := range []struct {
		pod  string
		spec corev1.PodSpec
		want string
	}{
		{"host", corev1.PodSpec{Hostname: "h"}, "h h h"},
		{"sub", corev1.PodSpec{Hostname: "h", Subdomain: "s"}, "h h.s.default.svc.cluster.local h"},
		{"fqdn", corev1.PodSpec{Hostname: "h", Subdomain: "s", SetHostnameAsFQDN: ptr.To(true)}, strings.TrimSpace(strings.Repeat("h.s.default.svc.cluster.local ", 3))},
		{long + "-yyy", corev1.PodSpec{}, long + " " + long + " " + long},
	} {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			tc.spec.Containers = sim.Pod("a").Spec.Containers
			require.NoError(t, c.Add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: tc.pod}, Spec: tc.spec}))
			require.NoError(t, c.Settle())
			require.Equal(t, tc.want+"\n", run(t, c, tc.pod, "echo $(hostname) $(hostname -f) $HOSTNAME"))
		}, sim.WithNodes(1))
	}
}

func TestFilesLastAsLongAsTheirVolumes(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data", Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: "data"}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		recreate := func(node string) {
			if len(c.Pods()) > 0 {
				require.NoError(t, c.Client().CoreV1().Pods("default").Delete(t.Context(), "a", metav1.DeleteOptions{}))
				require.NoError(t, c.Settle())
			}
			pod := mounting(sim.Pod("a", sim.OnNode(node)), "claim", corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}})
			mounting(pod, "empty", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
			require.NoError(t, c.Add(mounting(pod, "host", corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/a"}})))
			require.NoError(t, c.Settle())
		}
		kept := func() string { return run(t, c, "a", "echo $(cat /f /empty/f /host/f /claim/f)") }

		recreate("node-1")
		run(t, c, "a", "echo root >/f; echo empty >/empty/f; echo host >/host/f; echo claim >/claim/f")
		require.Equal(t, "root empty host claim\n", kept())
		require.NoError(t, c.Script(sim.Named("a"), kubeletsim.Crashes(1)))
		require.NoError(t, c.Advance(10*time.Second))
		require.NoError(t, c.Script(sim.Named("a"), kubeletsim.Defaults()))
		require.Equal(t, "empty host claim\n", kept())
		recreate("node-1")
		require.Equal(t, "host claim\n", kept())
		recreate("node-2")
		require.Equal(t, "claim\n", kept())
	}, sim.WithNodes(2), sim.WithObjects(claim, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "data"}}))
}

func TestConfigurationReachesFilesAndVariables(t *testing.T) {
	sim.Test(t, func(t *testing.T, c *sim.Cluster) {
		settings := corev1.LocalObjectReference{Name: "settings"}
		pod := mounting(sim.Pod("a"), "v", corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: settings}})
		pod.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{Prefix: "X_", ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: settings}}}
		pod.Spec.Containers[0].Env = []corev1.EnvVar{
			{Name: "NODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}},
			{Name: "WHERE", Value: "on $(NODE), $$(NODE), $(UNSET)"},
		}
		require.NoError(t, c.Add(pod, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"k": "v"}}))
		require.NoError(t, c.Settle())
		require.Equal(t, "vv\non node-1, $(NODE), $(UNSET)\n", run(t, c, "a", "cat /v/k; printenv X_k WHERE"))
		_, stderr, err := c.Exec(t.Context(), "default", "a", "", "touch", "/v/x")
		require.Error(t, err)
		require.Equal(t, "touch: /v/x: Read-only file system\n", stderr)
	}, sim.WithNodes(1))
}

func TestAMisusedProgramIsAnError(t *testing.T) {
	c, err := sim.New(sim.WithObjects(sim.Pod("a", sim.Ready)))
	require.NoError(t, err)
	defer c.Close()
	var kept *kubeletsim.Process
	require.NoError(t, c.Script(sim.Named("a"), kubeletsim.OnExec("boom", func(p *kubeletsim.Process) int {
		kept = p
		_, err := p.ReadFile("/missing")
		require.ErrorIs(t, err, fs.ErrNotExist)
		panic("on purpose")
	})))
	_, _, err = c.Exec(t.Context(), "", "a", "", "/usr/bin/boom")
	require.EqualError(t, err, `the hook "OnExec boom" panicked: on purpose`)
	require.PanicsWithValue(t, "kubeletsim: a Process was used outside the function that it was given to", func() { kept.Hostname() })
	require.ErrorContains(t, c.Script(sim.Named("a"), kubeletsim.OnExec("x", nil)), `OnExec("x"): `)
	_, _, err = c.Exec(t.Context(), "", "a", "")
	require.EqualError(t, err, "there is no command to run")
}

func ExampleOnExec() {
	c, _ := sim.New(sim.WithNodes(1))
	defer c.Close()
	_ = c.Script(sim.Named("db"), kubeletsim.OnExec("kv", func(p *kubeletsim.Process) int {
		if err := p.WriteFile("/data/"+p.Args[1], []byte(p.Args[2])); err != nil {
			_, _ = fmt.Fprintln(p.Stderr, err)
			return 1
		}
		return 0
	}))
	_ = c.Add(sim.Pod("db"))
	_ = c.Settle()

	stdout, _, err := c.Exec(context.Background(), "default", "db", "", "sh", "-c", "kv colour blue && cat /data/colour")
	fmt.Println(stdout, err)
	// Output: blue <nil>
}
