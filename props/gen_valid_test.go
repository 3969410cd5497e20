package props

import (
	"cmp"
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"

	"github.com/fakecluster/fakecluster/sim"
)

var genExamples = flag.Int("gen.examples", 60, "how many scenarios each test of the generators runs")

// genSettled adds a scenario's objects and settles, with the scripts that bear on which pods are Ready.
func genSettled(t require.TestingT, s Scenario) *sim.Cluster {
	plain := Scenario{Seed: s.Seed, Objects: s.Objects}
	for _, script := range s.Scripts {
		if script.ReadyAfter == Never {
			plain.Scripts = append(plain.Scripts, Script{Pods: script.Pods, ReadyAfter: Never})
		}
	}
	c, err := plain.Start(sim.WithoutActions())
	require.NoError(t, err)
	require.Empty(t, c.Warnings())
	return c
}

func genJSON(t require.TestingT, obj runtime.Object) []byte {
	obj = obj.DeepCopyObject()
	if kinds, _, err := scheme.Scheme.ObjectKinds(obj); err == nil {
		obj.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	text, err := json.Marshal(obj)
	require.NoError(t, err)
	return text
}

func TestGeneratedScenariosAreValid(t *testing.T) {
	for name, scenarios := range map[string]*rapid.Generator[Scenario]{"clusters": Clusters(Bounds{}), "drains": Drains(Bounds{})} {
		t.Run(name, func(t *testing.T) {
			for seed := range *genExamples {
				s := scenarios.Example(seed)
				c := genSettled(t, s)
				if name == "clusters" {
					s.Changes = Changes(s, Bounds{}).Example(seed)
				}
				for _, change := range s.Changes {
					if !change.Delete {
						genApply(t, c, change.Object)
					}
				}
				require.NoError(t, c.Settle())
				c.Close()
			}
		})
	}
}

// genApply creates an object, or merges it into the one of its name.
func genApply(t *testing.T, c *sim.Cluster, obj runtime.Object) {
	err := c.Add(obj)
	if apierrors.IsAlreadyExists(err) {
		var u unstructured.Unstructured
		text := genJSON(t, obj)
		require.NoError(t, u.UnmarshalJSON(text))
		resource, _ := meta.UnsafeGuessKindToResource(u.GroupVersionKind())
		namespace := cmp.Or(u.GetNamespace(), "default")
		if u.GetKind() == "Node" {
			namespace = ""
		}
		unstructured.RemoveNestedField(u.Object, "metadata", "ownerReferences") // Add gave them their UIDs
		if u.GetKind() == "Pod" {
			delete(u.Object, "spec") // admission has added to its lists
		}
		_, err = dynamic.NewForConfigOrDie(c.RESTConfig()).Resource(resource).Namespace(namespace).Patch(t.Context(), u.GetName(), types.MergePatchType, genJSON(t, &u), metav1.PatchOptions{})
	}
	require.NoError(t, err)
}

func TestGeneratorsOfSingleObjectsCombine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Scenario
		for _, node := range Nodes(Bounds{}).Draw(t, "nodes") {
			s.Objects = append(s.Objects, node)
		}
		workload, volume, pod := Workloads(Bounds{}).Draw(t, "workload"), Volumes().Draw(t, "volume"), sim.Pod("mine")
		pod.Spec = PodSpecs().Draw(t, "spec")
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume.Volume)
		s.Objects = append(append(s.Objects, workload, pod, Budgets(workload).Draw(t, "budget")), volume.Objects...)
		s.Scripts = []Script{Scripts(workload).Draw(t, "script")}
		require.Equal(t, "app="+workload.(metav1.Object).GetName(), s.Scripts[0].Pods)
		genSettled(t, s).Close()
	})
}
