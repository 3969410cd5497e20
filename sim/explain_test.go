package sim_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/kubeletsim"
	"github.com/fakecluster/fakecluster/runners/drain"
	"github.com/fakecluster/fakecluster/sim"
)

// A scene builds the state that is to be explained.
type scene struct {
	*sim.Cluster
	t *testing.T
}

func (s scene) ok(err error)            { s.t.Helper(); require.NoError(s.t, err) }
func (s scene) did(_ any, err error)    { s.t.Helper(); s.ok(err) }
func (s scene) after(seconds int)       { s.ok(s.Advance(time.Duration(seconds) * time.Second)) }
func (s scene) add(o ...runtime.Object) { s.t.Helper(); s.ok(s.Add(o...)); s.after(20) }

func (s scene) script(app string, behaviors ...kubeletsim.Behavior) {
	s.ok(s.Script(sim.Labeled("app", app), behaviors...))
}

func (s scene) cordon(node string) {
	s.did(s.Client().CoreV1().Nodes().Patch(s.t.Context(), node, types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{}))
}

func (s scene) remove(pod string) {
	s.ok(s.Client().CoreV1().Pods("default").Delete(s.t.Context(), pod, metav1.DeleteOptions{}))
}

// empty cordons a node and evicts its pods.
func (s scene) empty(node string) {
	s.cordon(node)
	for _, pod := range s.Pods(sim.OnNode(node)) {
		s.ok(evict(s.t, s.Cluster, pod.Namespace, pod.Name))
	}
	s.after(10)
}

// ask takes "evict NAME", "drain NAME" or an object.
func (s scene) ask(question string) (sim.Explanation, error) {
	switch verb, name, _ := strings.Cut(question, " "); verb {
	case "evict":
		return s.ExplainEviction(name)
	case "drain":
		return s.ExplainDrain(name)
	}
	return s.Explain(question)
}

func edited[T any](obj T, edit func(T)) T { edit(obj); return obj }

func podWith(edit func(*corev1.PodSpec), opts ...sim.ObjectOption) *corev1.Pod {
	pod := sim.Pod("p", opts...)
	edit(&pod.Spec)
	return pod
}

// zoneEach is three nodes of two CPUs, each in a zone of its own.
func (s scene) zoneEach() {
	for i, zone := range []string{"zone-a", "zone-b", "zone-c"} {
		s.ok(s.AddNode(fmt.Sprint("node-", i+1), sim.Capacity("cpu", "2"), sim.NodeLabel(corev1.LabelTopologyZone, zone)))
	}
}

var generatedName = regexp.MustCompile(`\b([a-z]+)(-[b-df-hj-np-tv-z2-9]{8,10})?-[b-df-hj-np-tv-z2-9]{5}\b|\b([a-z]+)-[b-df-hj-np-tv-z2-9]{8,10}\b`)

// A riddle is a state, a question about it, and the answer: each chain's reasons, and then the text.
type riddle struct {
	name     string
	nodes    int // of two CPUs
	opts     []sim.Option
	build    func(scene)
	question string
	drains   bool // the wait is that of a drain of node-1
	want     string
}

func (r riddle) solve(t *testing.T) {
	s := scene{stepped(t, append([]sim.Option{sim.WithSeed(1), sim.WithNodes(r.nodes, sim.Capacity("cpu", "2"))}, r.opts...)...), t}
	r.build(s)
	trace, warnings := s.Trace(), s.Warnings()
	e, err := s.ask(r.question)
	require.NoError(t, err)
	again, _ := s.ask(r.question)
	require.Equal(t, e, again)
	require.NotContains(t, s.Diagnosis(), "no diagnosis")
	require.Equal(t, trace, s.Trace())
	require.Equal(t, warnings, s.Warnings())

	var got strings.Builder
	for _, chain := range e.Chains {
		for _, step := range chain.Steps {
			got.WriteString(step.Reason + " ")
		}
		got.WriteString("| ")
	}
	text := generatedName.ReplaceAllString(strings.TrimSuffix(got.String(), " | ")+"\n"+e.String(), "$1$3-*")
	require.Equal(t, strings.TrimSpace(strings.ReplaceAll(r.want, "\t", "")), strings.TrimSpace(text))

	stuck := func() bool {
		now, err := s.ask(r.question)
		return err == nil && len(now.Chains) > 0
	}
	switch wait := int(e.Outlook.WaitSeconds); {
	case len(e.Chains) == 0:
	case r.drains:
		_, err := drain.Node(t.Context(), s.Client(), "node-1", drain.WithClock(s.Clock()))
		require.NoError(t, err)
	case !e.Outlook.WaitingHelps:
		require.NotEmpty(t, e.Outlook.Remedy)
		s.after(3600)
		require.True(t, stuck(), "waiting helped")
	case wait == 0:
		s.after(3600)
		require.False(t, stuck(), "waiting did not help")
	default:
		s.after(max(0, wait*3/4-10))
		require.True(t, stuck(), "it took far less time")
		s.after(wait/2 + 20)
		require.False(t, stuck(), "it took far more time")
	}
}

func solveAll(t *testing.T, riddles []riddle) {
	for _, r := range riddles {
		t.Run(r.name, r.solve)
	}
}

func TestExplainTakesNamesAsObserveDoes(t *testing.T) {
	s := scene{stepped(t, sim.WithNodes(1)), t}
	s.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	s.add(sim.Deployment("web", 1, sim.InNamespace("shop")), sim.Pod("p"), sim.Pod("q", sim.InNamespace("shop")))
	for question, want := range map[string]string{
		"po/p": "p is Ready", "shop/deploy/web": "Deployment shop/web has 1 of 1 available", "node/node-1": "node-1 is Ready",
		"ns/shop": "Namespace shop has nothing wrong with it", "evict p": "p can be evicted", "evict pod/p": "p can be evicted",
		"evict shop/q": "shop/q can be evicted", "drain node-1": "node-1 can be drained", "drain node/node-1": "node-1 can be drained",
	} {
		e, err := s.ask(question)
		require.NoError(t, err)
		require.Equal(t, want, e.String())
	}
	for question, want := range map[string]string{
		"": "want kind/name", "p": "want kind/name", "pod/": "want kind/name", "a/b/c/d": "want kind/name", "pod/q": "there is no Pod default/q",
		"gadget/p": `"gadget" is not a kind`, "shop/node/node-1": "a Node has no namespace", "drain pod/p": "want a Node, not a Pod",
	} {
		_, err := s.ask(question)
		require.ErrorContains(t, err, want)
	}
	s.Close()
	_, err := s.Explain("pod/p")
	require.ErrorContains(t, err, "closed")
}

func TestAnExplanationIsPlainDataAndItsTextIsSafe(t *testing.T) {
	s := scene{stepped(t, sim.WithNodes(1)), t}
	s.script("web", kubeletsim.Unpullable())
	s.add(sim.StatefulSet("web", 1, sim.Image("a\x1b[2Jb")))
	e, err := s.Explain("pod/web-0")
	require.NoError(t, err)
	encoded, err := json.Marshal(e)
	require.NoError(t, err)
	const outlook = `"outlook": {"waitingHelps": false, "remedy": "correct the image, or make it pullable"}`
	require.JSONEq(t, `{"object": "default/pod/web-0", "summary": "web-0 is Pending", `+outlook+`, "chains": [{`+outlook+`, "steps": [
		{"object": "default/pod/web-0", "reason": "Pending", "message": "web-0 is Pending"},
		{"object": "default/pod/web-0", "reason": "ImagePull", "message": "the image of its container main, a\u001b[2Jb, cannot be pulled"}]}]}`, string(encoded))
	require.Contains(t, e.String(), `a\x1b[2Jb`)
	require.NotContains(t, s.Diagnosis(), "\x1b")
}

func TestADiagnosisTellsEachCauseOnce(t *testing.T) {
	kept := widget("w", 1)
	kept.Finalizers, kept.DeletionTimestamp = []string{"example.com/keep"}, ptr.To(metav1.Unix(1, 0))
	s := scene{stepped(t, sim.WithNodes(2), withWidgets(), sim.WithObjects(kept)), t}
	s.cordon("node-1")
	s.script("web", kubeletsim.Unpullable())
	s.add(sim.Deployment("web", 3), sim.Budget("web", sim.MaxUnavailable(1)))
	require.Contains(t, generatedName.ReplaceAllString(s.Diagnosis(), "$1$3-*"), `
unhealthy:
  node-1 is cordoned
    waiting will not help: uncordon node-1
  Deployment web has 0 of 3 available → web-* (and 2 like it) is Pending → the image of its container main, example.com/app:1, cannot be pulled
    waiting will not help: correct the image, or make it pullable
  web allows 0 → web-* (and 2 like it) is Pending (see above)
  Widget w is terminating → the finalizer example.com/keep holds it
`)
}

func TestExplainingLeavesTheFutureAsItWas(t *testing.T) {
	future := func(curious bool) (lines []string) {
		s := scene{stepped(t, sim.WithSeed(3), sim.WithNodes(110, sim.Capacity("cpu", "1"))), t}
		s.script("job", kubeletsim.ExitsAfter(3*time.Second, 0))
		s.ok(s.Add(
			edited(sim.Deployment("web", 60, sim.Requests("cpu", "600m")), func(d *appsv1.Deployment) { keepApart(&d.Spec.Template) }),
			edited(sim.Job("job", sim.Requests("cpu", "600m")), func(j *batchv1.Job) { j.Spec.Parallelism = ptr.To[int32](70) }),
			sim.StatefulSet("db", 2, sim.ClaimTemplate("data", "1Gi")), sim.Budget("web", sim.MaxUnavailable(1)),
		))
		for range 40 {
			if s.ok(s.Advance(300 * time.Millisecond)); curious {
				s.did(s.ExplainDrain("node-1"))
				require.NotContains(t, s.Diagnosis(), "no diagnosis")
			}
		}
		for _, entry := range s.Trace() {
			lines = append(lines, entry.String())
		}
		return lines
	}
	require.Equal(t, future(false), future(true))
}

func TestMinimalAndOddFixturesCanBeExplained(t *testing.T) {
	for seed := range int64(30) {
		for _, mode := range []sim.Option{sim.WithNodes(1), sim.WithAPIOnly()} {
			objects := map[string]sim.Object{
				"pod": &corev1.Pod{}, "deployment": &appsv1.Deployment{}, "rs": &appsv1.ReplicaSet{}, "sts": &appsv1.StatefulSet{}, "ds": &appsv1.DaemonSet{},
				"rc": &corev1.ReplicationController{}, "job": &batchv1.Job{}, "cronjob": &batchv1.CronJob{}, "pdb": &policyv1.PodDisruptionBudget{},
				"pvc": &corev1.PersistentVolumeClaim{}, "node": &corev1.Node{}, "ns": &corev1.Namespace{},
			}
			for kind, obj := range objects {
				if seed > 0 {
					oddObjects(seed, 0.6).Fill(obj)
				}
				obj.GetObjectKind().SetGroupVersionKind((&metav1.TypeMeta{}).GroupVersionKind())
				obj.SetName("x")
				if obj.SetNamespace("default"); kind == "node" || kind == "ns" {
					obj.SetNamespace("")
				}
				c, err := sim.New(mode, sim.WithObjects(obj))
				if err != nil {
					require.NotZero(t, seed, err)
					continue
				}
				s := scene{c, t}
				s.did(c.Explain(kind + "/x"))
				if kind == "pod" && seed%2 == 0 {
					_ = c.HandOver()
					s.did(c.ExplainEviction("x"))
				}
				require.NotContains(t, c.Diagnosis(), "no diagnosis")
				c.Close()
			}
		}
	}
}

func BenchmarkExplain5000Pods(b *testing.B) {
	c, err := sim.New(sim.WithNodes(200, sim.Capacity("cpu", "10")))
	require.NoError(b, err)
	defer c.Close()
	require.NoError(b, c.Add(sim.Budget("web", sim.MaxUnavailable(1)), sim.Deployment("web", 4000, sim.Requests("cpu", "1")),
		edited(sim.StatefulSet("db", 1000, sim.Requests("cpu", "1"), sim.ClaimTemplate("data", "1Gi")), func(s *appsv1.StatefulSet) {
			s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		})))
	require.NoError(b, c.Settle())
	b.Run("drain", func(b *testing.B) {
		for b.Loop() {
			_, err := c.ExplainDrain("node-1")
			require.NoError(b, err)
		}
	})
	b.Run("diagnosis", func(b *testing.B) {
		for b.Loop() {
			c.Diagnosis()
		}
	})
}

func ExampleCluster_ExplainEviction() {
	c, err := sim.New(sim.WithNodes(2))
	check(err)
	defer c.Close()
	check(c.Script(sim.Named("db-1"), kubeletsim.Unpullable()))
	check(c.Add(sim.StatefulSet("db", 2, sim.Image("db:typo")), sim.Budget("db", sim.MaxUnavailable(1))))
	check(c.Settle())

	why, err := c.ExplainEviction("db-0")
	check(err)
	fmt.Println(why)
	// Output:
	// db-0 cannot be evicted → db allows 0 → db-1 is Pending → the image of its container main, db:typo, cannot be pulled
	//   waiting will not help: correct the image, or make it pullable
}

func ExampleCluster_Explain() {
	c, err := sim.New(sim.WithNodes(1))
	check(err)
	defer c.Close()
	check(c.Script(sim.Named("web"), kubeletsim.ReadyAfter(time.Minute)))
	check(c.Add(sim.Pod("web")))
	check(c.Advance(10 * time.Second))

	why, err := c.Explain("pod/web")
	check(err)
	fmt.Println(why.Chains[0])
	fmt.Println(why.Outlook.WaitingHelps)
	// Output:
	// web is not Ready → its container main has yet to become ready
	// true
}
