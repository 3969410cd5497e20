package portable

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/exec"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners"
	"github.com/fakecluster/fakecluster/runners/podexec"
	"github.com/fakecluster/fakecluster/sim"
)

const (
	// kubeletVariable names the kubeconfig of a disposable cluster whose first node has a real kubelet.
	kubeletVariable = "FAKECLUSTER_KUBELET_KUBECONFIG"
	// imageVariable names an image of BusyBox that the node has or can pull.
	imageVariable = "FAKECLUSTER_KUBELET_IMAGE"
)

// A membersStore is the client program of a replicated store. A write goes to the member's own
// volume and, two seconds later, to the others. In BusyBox a folder of the node stands for the network.
type membersStore struct {
	program     string
	write, read func(key, value string) []string
	// parse, and its twin in the shell, give the key and, of a write, the value.
	parse func(args []string) (key, value string)
	shell string
}

var membersStores = map[string]membersStore{
	"zookeeper": {
		program: "zkCli.sh",
		write:   func(key, value string) []string { return []string{"create", "/" + key, value} },
		read:    func(key, _ string) []string { return []string{"get", "/" + key} },
		parse:   func(args []string) (string, string) { return args[1][1:], strings.Join(args[2:], "") },
		shell:   `key=${2#/}; value=$3`,
	},
	"redis": {
		program: "redis-cli",
		write:   func(key, value string) []string { return []string{"--raw", "SET", key, value} },
		read:    func(key, _ string) []string { return []string{"--raw", "GET", key} },
		parse:   func(args []string) (string, string) { return args[2], strings.Join(args[3:], "") },
		shell:   `key=$3; value=$4`,
	},
	"galera": {
		program: "mysql",
		write: func(key, value string) []string {
			return []string{"-e", "insert into kv values (|" + key + "|, |" + value + "|)"}
		},
		read: func(key, _ string) []string { return []string{"-e", "select v from kv where k = |" + key + "|"} },
		parse: func(args []string) (string, string) {
			parts := append(strings.Split(args[1], "|"), "")
			return parts[1], parts[3]
		},
		shell: `key=$(echo "$2" | cut -d'|' -f2); value=$(echo "$2" | cut -d'|' -f4)`,
	},
}

func (s membersStore) script() string {
	return "#!/bin/sh\n" + s.shell + `
if [ -n "$value" ]; then
	echo "$value" >"/data/$key"
	(sleep 2; cp "/data/$key" /network/) >/dev/null 2>&1 &
	exit
fi
[ -e "/data/$key" ] || cp "/network/$key" /data/ || exit 1
cat "/data/$key"
`
}

func (s membersStore) behavior() kubeletsim.Behavior {
	network, arrival := map[string][]byte{}, map[string]time.Time{}
	return kubeletsim.OnExec(s.program, func(p *kubeletsim.Process) int {
		key, value := s.parse(p.Args[1:])
		data, err := p.ReadFile("/data/" + key)
		switch {
		case value != "":
			network[key], arrival[key] = []byte(value+"\n"), time.Now().Add(2*time.Second)
			err = p.WriteFile("/data/"+key, network[key])
		case err == nil:
			_, err = p.Stdout.Write(data)
		case network[key] != nil && time.Now().After(arrival[key]):
			_, _ = p.Stdout.Write(network[key])
			err = p.WriteFile("/data/"+key, network[key])
		}
		if err != nil {
			return 1
		}
		return 0
	})
}

// withKubelet runs f on the simulator, with a script, or else on the cluster with a real kubelet.
func withKubelet(t *testing.T, script kubeletsim.Behavior, f func(*testing.T, *bed, runners.Executor)) {
	kubeconfig := os.Getenv(kubeletVariable)
	if kubeconfig == "" {
		sim.Test(t, func(t *testing.T, c *sim.Cluster) {
			require.NoError(t, c.Script(sim.Labeled("app", "db"), script))
			f(t, newBed(t, c.Client(), c.RESTConfig()), c)
		}, sim.WithNodes(1))
		return
	}
	t.Parallel()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	executor, err := podexec.New(config)
	require.NoError(t, err)
	f(t, newBed(t, kubernetes.NewForConfigOrDie(config), config), executor)
}

// addMembers makes a StatefulSet "db" of no replicas, and three volumes for it in the node's /var/tmp.
func (b *bed) addMembers(edit func(*appsv1.StatefulSet)) {
	for i := range 3 {
		name := fmt.Sprintf("%s-%d", b.ns, i)
		_, err := b.client.CoreV1().PersistentVolumes().Create(b.ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: b.selector()},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName: b.ns, Capacity: corev1.ResourceList{"storage": resource.MustParse("1Gi")},
				AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: membersFolder(name)},
			},
		}, metav1.CreateOptions{})
		require.NoError(b.t, err)
		b.t.Cleanup(func() {
			_ = b.client.CoreV1().PersistentVolumes().Delete(context.Background(), name, metav1.DeleteOptions{})
		})
	}
	set := sim.StatefulSet("db", 0, sim.InNamespace(b.ns), sim.ClaimTemplate("data", "1Gi"))
	set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = &b.ns
	set.Spec.Template.Spec.TerminationGracePeriodSeconds = ptr.To[int64](1)
	edit(set)
	_, err := b.client.AppsV1().StatefulSets(b.ns).Create(b.ctx, set, metav1.CreateOptions{})
	require.NoError(b.t, err)
}

func membersFolder(name string) *corev1.HostPathVolumeSource {
	return &corev1.HostPathVolumeSource{Path: path.Join("/var/tmp", name), Type: ptr.To(corev1.HostPathDirectoryOrCreate)}
}

func (b *bed) requireNoMembersLeft() {
	sets, err := b.client.AppsV1().StatefulSets(b.ns).List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	require.Empty(b.t, sets.Items)
	pods, err := b.client.CoreV1().Pods(b.ns).List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	require.Empty(b.t, pods.Items)
	claims, err := b.client.CoreV1().PersistentVolumeClaims(b.ns).List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	require.Empty(b.t, claims.Items)
	volumes, err := b.client.CoreV1().PersistentVolumes().List(b.ctx, metav1.ListOptions{LabelSelector: poolLabel + "=" + b.ns})
	require.NoError(b.t, err)
	require.Empty(b.t, volumes.Items)
}

func (b *bed) addMembersOf(store membersStore) {
	_, err := runners.CreateConfigMap(b.ctx, b.client, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: b.ns, Name: "tools"}, Data: map[string]string{store.program: store.script()},
	})
	require.NoError(b.t, err)
	nodes, err := b.client.CoreV1().Nodes().List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	require.NotEmpty(b.t, nodes.Items)
	b.addMembers(func(set *appsv1.StatefulSet) {
		spec := &set.Spec.Template.Spec
		spec.NodeSelector = map[string]string{corev1.LabelHostname: nodes.Items[0].Labels[corev1.LabelHostname]}
		spec.Volumes = []corev1.Volume{
			{Name: "network", VolumeSource: corev1.VolumeSource{HostPath: membersFolder(b.ns)}},
			{Name: "tools", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
				LocalObjectReference: corev1.LocalObjectReference{Name: "tools"}, DefaultMode: ptr.To[int32](0o755),
			}}},
		}
		main := &spec.Containers[0]
		main.Image, main.Command = "busybox:1.36", []string{"sleep", "3600"}
		if image := os.Getenv(imageVariable); image != "" {
			main.Image = image
		}
		main.VolumeMounts = append(main.VolumeMounts, corev1.VolumeMount{Name: "network", MountPath: "/network"}, corev1.VolumeMount{Name: "tools", MountPath: "/tools"})
	})
}

func TestExecMembersKeepTheirDataAndReplicate(t *testing.T) {
	for name, store := range membersStores {
		t.Run(name, func(t *testing.T) {
			withKubelet(t, store.behavior(), func(t *testing.T, b *bed, executor runners.Executor) { checkMembersOf(t, b, executor, store) })
		})
	}
}

func checkMembersOf(t *testing.T, b *bed, executor runners.Executor, store membersStore) {
	const value = `it's "blue" & $HOME; *`
	b.addMembersOf(store)
	db, err := runners.NewMembers(b.client, executor, b.ns, "db", runners.WithTimeout(3*time.Minute))
	require.NoError(t, err)
	tool := func(args func(key, value string) []string) []string {
		return append([]string{"/tools/" + store.program}, args("colour", value)...)
	}

	require.NoError(t, db.BringUp(b.ctx, 3, func(ctx context.Context, ordinal int) error {
		_, err := db.Exec(ctx, ordinal, "sh", "-c", "hostname >/data/name && touch /scratch")
		return err
	}))
	require.NoError(t, db.CheckHostnames(b.ctx))
	require.NoError(t, db.CheckMount(b.ctx, "/data"))
	require.NoError(t, db.CheckMount(b.ctx, "/tools/"))
	require.ErrorIs(t, db.CheckMount(b.ctx, "/tmp"), runners.ErrUnexpected)
	_, err = db.Exec(b.ctx, 2, tool(store.read)...)
	require.Error(t, err, "the key is not there yet")
	require.NoError(t, db.CheckReplication(b.ctx, runners.Replication{From: 0, To: 2, Write: tool(store.write), Read: tool(store.read), Want: value}))

	require.NoError(t, db.Restart(b.ctx))
	require.NoError(t, db.DeleteMember(b.ctx, 1))

	require.NoError(t, db.CheckHostnames(b.ctx))
	names, err := db.ExecAll(b.ctx, "cat", "/data/name")
	require.NoError(t, err)
	require.Equal(t, map[int]string{0: "db-0\n", 1: "db-1\n", 2: "db-2\n"}, names)
	for _, ordinal := range []int{0, 2} {
		kept, err := db.Exec(b.ctx, ordinal, "cat", "/data/colour")
		require.NoError(t, err)
		require.Equal(t, value+"\n", kept)
	}
	_, err = db.ExecAll(b.ctx, "cat", "/scratch")
	var exit exec.ExitError
	require.ErrorAs(t, err, &exit)
	require.Equal(t, 1, exit.ExitStatus())
	require.Equal(t, 3, strings.Count(err.Error(), "cat: can't open '/scratch': No such file or directory"), "every container is new: %v", err)
	_, _, err = executor.Exec(b.ctx, b.ns, "db-9", "", "true")
	require.True(t, apierrors.IsNotFound(err), "%v", err)

	require.NoError(t, db.DeleteWithStorage(b.ctx))
	b.requireNoMembersLeft()
}

// oldServer offers only a WebSocket protocol that no server has, as if the server lacked the client's.
type oldServer struct {
	http.RoundTripper
	upgrades *[]string
}

func (s oldServer) RoundTrip(r *http.Request) (*http.Response, error) {
	if *s.upgrades = append(*s.upgrades, r.Method); r.Method == http.MethodGet {
		r = r.Clone(r.Context())
		r.Header.Set("Sec-Websocket-Protocol", "v0.example.com")
	}
	return s.RoundTripper.RoundTrip(r)
}

func TestExecFallsBackToSPDY(t *testing.T) {
	if os.Getenv(kubeletVariable) == "" {
		t.Skip("it needs a real kubelet: set " + kubeletVariable)
	}
	withKubelet(t, kubeletsim.Defaults(), func(t *testing.T, b *bed, _ runners.Executor) {
		var methods []string
		b.addMembersOf(membersStores["redis"])
		b.config.Wrap(func(rt http.RoundTripper) http.RoundTripper { return oldServer{rt, &methods} })
		executor, err := podexec.New(b.config)
		require.NoError(t, err)
		db, err := runners.NewMembers(b.client, executor, b.ns, "db")
		require.NoError(t, err)
		require.NoError(t, db.BringUp(b.ctx, 1, nil))

		stdout, err := db.Exec(b.ctx, 0, "sh", "-c", "hostname; exit 3")

		require.Equal(t, "db-0\n", stdout)
		require.ErrorContains(t, err, "exit code 3")
		require.Equal(t, []string{http.MethodGet, http.MethodPost}, methods)
		require.NoError(t, db.DeleteWithStorage(b.ctx))
	})
}

func TestMembersCountFromTheFirstOrdinal(t *testing.T) {
	for _, whenScaled := range []appsv1.PersistentVolumeClaimRetentionPolicyType{"Retain", "Delete"} {
		t.Run(string(whenScaled), func(t *testing.T) {
			everywhere(t, func(t *testing.T, b *bed) {
				b.addNode("a")
				b.addMembers(func(set *appsv1.StatefulSet) {
					set.Spec.Ordinals, set.Spec.Template.Spec.NodeSelector = &appsv1.StatefulSetOrdinals{Start: 5}, b.selector()
					set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
					set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: whenScaled}
				})
				db, err := runners.NewMembers(b.client, nil, b.ns, "db", runners.WithTimeout(3*time.Minute))
				require.NoError(t, err)

				var steps []string
				require.NoError(t, db.BringUp(b.ctx, 3, func(_ context.Context, ordinal int) error {
					pods, _ := b.memberUIDs()
					steps = append(steps, fmt.Sprintf("%d of %d", ordinal, len(pods)))
					return nil
				}))
				require.Equal(t, []string{"5 of 1", "6 of 2", "7 of 3"}, steps)
				pods, claims := b.memberUIDs()

				require.ErrorIs(t, db.DeleteMember(b.ctx, 0), runners.ErrUnexpected)
				require.NoError(t, db.DeleteMember(b.ctx, 6))
				require.NoError(t, db.WaitUntilReady(b.ctx))
				second, _ := b.memberUIDs()
				require.Equal(t, []bool{true, false, true}, []bool{pods[0] == second[0], pods[1] == second[1], pods[2] == second[2]})

				require.NoError(t, db.Restart(b.ctx))
				third, kept := b.memberUIDs()
				require.Len(t, third, 3)
				for _, uid := range second {
					require.NotContains(t, third, uid)
				}
				require.Equal(t, claims, kept)

				require.NoError(t, db.DeleteWithStorage(b.ctx))
				b.requireNoMembersLeft()
				require.NoError(t, db.DeleteWithStorage(b.ctx))
			})
		})
	}
}

func (b *bed) memberUIDs() (pods, claims []types.UID) {
	podList, err := b.client.CoreV1().Pods(b.ns).List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	for _, pod := range podList.Items {
		pods = append(pods, pod.UID)
	}
	claimList, err := b.client.CoreV1().PersistentVolumeClaims(b.ns).List(b.ctx, metav1.ListOptions{})
	require.NoError(b.t, err)
	for _, claim := range claimList.Items {
		claims = append(claims, claim.UID)
	}
	return pods, claims
}
