package props

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/props/internal/shape"
	"github.com/fakecluster/fakecluster/sim"
)

func TestSenselessBoundsNameTheField(t *testing.T) {
	for want, b := range map[string]Bounds{
		"Bounds.Nodes is from 3 to 2":        {Nodes: Between(3, 2)},
		"Bounds.Replicas is from -1 to -1":   {Replicas: Exactly(-1)},
		`Bounds.WorkloadKinds has "CronJob"`: {WorkloadKinds: []string{"CronJob"}},
		`Bounds.FaultKinds has "Fire"`:       {FaultKinds: []FaultKind{"Fire"}},
		"set Faults to Exactly(0) for none":  {FaultKinds: []FaultKind{}},
		`Bounds.Calls[0] has the verb "put"`: {Calls: []sim.Calls{{Verbs: []string{"put"}}}},
		"Bounds.Calls[1] has a negative":     {Calls: []sim.Calls{{}, {Skip: -1}}},
		"Bounds.Base[0] is nil":              {Base: []runtime.Object{(*corev1.Pod)(nil)}},
		"Bounds.Base[1] is nil":              {Base: []runtime.Object{sim.Pod("a"), nil}},
		"can hit any of Bounds.Calls":        {FaultKinds: []FaultKind{LostReply}, Calls: []sim.Calls{{Verbs: []string{"get"}}}},
	} {
		err := b.validate()
		require.ErrorContains(t, err, want)
		require.PanicsWithValue(t, "props.Clusters: "+err.Error(), func() { Clusters(b) })
	}
	require.PanicsWithValue(t, "props.Drains: Bounds.Nodes starts at 0, but a drain needs a node", func() { Drains(Bounds{Nodes: Exactly(0)}) })
	require.Panics(t, func() { Faults(Scenario{}, Bounds{Faults: Exactly(1), FaultKinds: []FaultKind{NodeLost}}) })
	require.Panics(t, func() { Budgets(sim.Node("a")) })
	require.Panics(t, func() { Scripts(nil) })
}

func TestScenariosStayWithinAnyBounds(t *testing.T) {
	ranges := func(floor int) *rapid.Generator[Range] {
		return rapid.Custom(func(t *rapid.T) Range {
			least := rapid.IntRange(floor, 3).Draw(t, "least")
			return Between(least, least+rapid.IntRange(0, 3).Draw(t, "spare"))
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		b := Bounds{
			Nodes: ranges(1).Draw(t, "nodes"), Workloads: ranges(0).Draw(t, "workloads"), Replicas: ranges(0).Draw(t, "replicas"),
			Faults: ranges(0).Draw(t, "faults"), Changes: ranges(0).Draw(t, "changes"),
			WorkloadKinds: rapid.SliceOfN(rapid.SampledFrom(shape.Kinds()), 1, 7).Draw(t, "kinds"),
			FaultKinds:    append(rapid.SliceOfN(rapid.SampledFrom(everyFaultKind()), 0, 9).Draw(t, "faultKinds"), Timeout),
		}
		cluster := Clusters(b).Draw(t, "cluster")
		cluster.Changes, cluster.Faults = Changes(cluster, b).Draw(t, "changes"), Faults(cluster, b).Draw(t, "faults")
		within := func(r Range, n int, what string) { require.True(t, r.least <= n && n <= r.most, "%d %s", n, what) }
		for _, s := range []Scenario{cluster, Drains(b).Draw(t, "drain")} {
			nodes, workloads := 0, 0
			for _, obj := range s.Objects {
				if _, ok := obj.(*corev1.Node); ok {
					nodes++
				} else if w := shape.Read(obj); w != nil && !slices.Contains(w.Template.Finalizers, "example.com/hold") {
					workloads++
					require.Contains(t, b.WorkloadKinds, w.Kind)
					if w.Kind != shape.Pod && w.Kind != shape.DaemonSet {
						within(b.Replicas, w.Replicas, "replicas")
					}
				}
			}
			within(b.Nodes, nodes, "nodes")
			within(b.Workloads, workloads, "workloads")
			within(b.Changes, len(s.Changes), "changes")
			within(b.Faults, len(s.Faults), "faults")
			for _, f := range s.Faults {
				require.Contains(t, b.FaultKinds, f.Kind)
				require.Less(t, f.When.After, time.Minute)
			}
			genSettled(t, s).Close()
		}
	})
}

func TestFaultsKeepTheirAim(t *testing.T) {
	s := Scenario{Objects: []runtime.Object{sim.Node("big"), sim.Deployment("shop", 2)}}
	faults := Faults(s, Bounds{Calls: []sim.Calls{{Verbs: []string{"get", "update"}, Resource: "configmaps"}, {Resource: "secrets", Times: 7}}})
	kinds := map[FaultKind]bool{}
	for seed := range 400 {
		for _, f := range faults.Example(seed) {
			switch kinds[f.Kind] = true; {
			case !hitsCalls(f.Kind):
				require.Regexp(t, `^(big|app=shop|.*-controller)$`, f.Target)
			case f.Calls.Resource == "secrets":
				require.Equal(t, 7, f.Calls.Times)
			case f.Kind == LostReply:
				require.Equal(t, []string{"update"}, f.Calls.Verbs)
			default:
				require.Equal(t, "configmaps", f.Calls.Resource)
			}
		}
	}
	require.Len(t, kinds, len(everyFaultKind()))
}

func TestFaultsAimOnlyAtCallsThatTheyCanHit(t *testing.T) {
	c := genSettled(t, Scenario{})
	defer c.Close()
	calls := []sim.Calls{{}, anyWrite(), {Verbs: everyVerb()}, {Cacheable: true}, {Resource: "pods/eviction"}, {Resource: "pods/status"}, {Resource: "nodes"}}
	for kind, fault := range map[FaultKind]sim.Fault{
		Conflict: sim.Conflict(), LostReply: sim.LostReply(), StaleReads: sim.StaleReads(time.Second), WatchDrops: sim.WatchDrops(), Timeout: sim.Timeout(),
	} {
		aims := aimsOf(kind, calls)
		require.NotEmpty(t, aims)
		for _, aim := range aims {
			_, err := c.Inject(aim, fault)
			require.NoError(t, err)
		}
	}
}

const genManifests = `
apiVersion: v1
kind: Node
metadata: {name: big}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {run: shop}}
  template:
    metadata: {labels: {run: shop}}
    spec: {containers: [{name: shop, image: "registry:5000/shop"}]}
---
apiVersion: example.com/v1
kind: Cache
metadata: {name: hot}
spec: {replicas: 2, image: "cache:1"}
`

func genBase(t *testing.T) []runtime.Object {
	path := filepath.Join(t.TempDir(), "base.yaml")
	require.NoError(t, os.WriteFile(path, []byte(genManifests), 0o600))
	base, err := ReadManifests(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, base, 3)
	return base
}

func TestManifestsSayWhatIsWrong(t *testing.T) {
	_, err := ReadManifests()
	require.ErrorContains(t, err, "there are no objects")
	path := filepath.Join(t.TempDir(), "bad.yaml")
	_, err = ReadManifests(path)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(path, []byte("kind: Pod"), 0o600))
	_, err = ReadManifests(path)
	require.ErrorContains(t, err, "bad.yaml:1")
}

func TestBaseIsKeptAndAimedAt(t *testing.T) {
	base := genBase(t)[:2]
	original := copiesOf(base)
	for _, scenarios := range []*rapid.Generator[Scenario]{Clusters(Bounds{Base: base}), Drains(Bounds{Base: base})} {
		counts := genCounts{}
		for seed := range 40 {
			s := scenarios.Example(seed)
			require.Equal(t, original, s.Objects[:2])
			c := genSettled(t, s)
			require.Len(t, sim.List[*corev1.Node](c), 1)
			counts.add(map[string]bool{
				"script": slices.ContainsFunc(s.Scripts, func(s Script) bool { return s.Pods == "run=shop" }),
				"budget": sim.Get[*policyv1.PodDisruptionBudget](c, "web") != nil,
			})
			s.Objects[1].(metav1.Object).SetName("changed")
			c.Close()
		}
		counts.atLeast(t, 40, 20)
	}
	require.Equal(t, original, base)
}

func TestChangesReachKindsThatAreNotBuiltIn(t *testing.T) {
	base := genBase(t)
	original, counts := copiesOf(base), genCounts{}
	changes := Changes(Scenario{Objects: base}, Bounds{})
	for seed := range 500 {
		list := changes.Example(seed)
		for i, change := range list {
			u, custom := change.Object.(*unstructured.Unstructured)
			if !custom {
				require.Regexp(t, `^registry:5000/shop(:\d)?$`, shape.Read(change.Object).Template.Spec.Containers[0].Image)
				continue
			}
			spec := u.Object["spec"].(map[string]any)
			counts.add(map[string]bool{
				"scale": spec["replicas"] != int64(2), "image": spec["image"] != "cache:1", "labels": len(u.GetLabels()) > 0, "delete": change.Delete,
				"create again": !change.Delete && reflect.DeepEqual(u, base[2]) && list[i-1].Delete,
			})
		}
	}
	counts.atLeast(t, 500, 3)
	require.Equal(t, original, base)
}
