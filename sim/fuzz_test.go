package sim_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	clienttesting "k8s.io/client-go/testing"
	"pgregory.net/rapid"
	"sigs.k8s.io/randfill"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/sim"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const gadgets = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"gadgets.example.com"},
"spec":{"group":"example.com","scope":"Namespaced","names":{"plural":"gadgets","kind":"Gadget"},"versions":[{"name":"v1","served":true,"storage":true,
"subresources":{"status":{},"scale":{"specReplicasPath":".spec.size","statusReplicasPath":".status.size"}},
"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}
{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":"a"},"spec":{"size":1}}`

// oddObjects fills objects with a few values that rules branch on, or that trip them.
func oddObjects(seed int64, sparse float64) *randfill.Filler {
	texts := []string{"", "a", "a", "None", "Always", "Never", "RollingUpdate", "NodePort", "Indexed", "Resource", "example.com/a", "50%", "10.96.0.9", "* * * * *", "/"}
	return randfill.NewWithSeed(seed).NilChance(sparse).NumElements(0, 2).MaxDepth(12).Funcs(
		func(s *string, c randfill.Continue) { *s = texts[c.Intn(len(texts))] },
		func(n *int32, c randfill.Continue) { *n = []int32{-1, 0, 0, 1, 2, 80}[c.Intn(6)] },
		func(n *int64, c randfill.Continue) { *n = []int64{-1, 0, 1, 1 << 62}[c.Intn(4)] },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(3)-1, resource.DecimalSI)
		},
		func(v *intstr.IntOrString, c randfill.Continue) {
			*v = intstr.Parse([]string{"0", "1", "50%", "a"}[c.Intn(4)])
		},
		func(m *metav1.ObjectMeta, _ randfill.Continue) { *m = metav1.ObjectMeta{} },
		func(*metav1.TypeMeta, randfill.Continue) {}, func(*runtime.RawExtension, randfill.Continue) {},
	)
}

func TestOddObjectsOfAnyKindDoNoHarm(t *testing.T) {
	valid := validObjects(t)
	valid = append(valid, kinds.For[*kinds.CRD]().New())
	rapid.Check(t, func(rt *rapid.T) {
		filler := oddObjects(rapid.Int64().Draw(rt, "seed"), rapid.SampledFrom([]float64{0.5, 0.8, 0.95}).Draw(rt, "sparseness"))
		c, err := sim.New(sim.WithNodes(1), sim.WithoutActions())
		require.NoError(rt, err)
		defer c.Close()
		for _, given := range valid {
			r, obj := kinds.ForObject(given), given.DeepCopyObject().(kinds.Object)
			odd := r.New()
			filler.Fill(odd)
			ns := map[bool]string{true: "default"}[r.Namespaced]
			for _, o := range []kinds.Object{obj, odd} {
				o.SetName("a")
				o.SetNamespace(ns)
			}
			patch, err := json.Marshal(odd)
			if err != nil {
				continue
			}
			actions := []clienttesting.Action{
				clienttesting.NewCreateAction(r.GroupVersionResource, ns, odd), clienttesting.NewCreateAction(r.GroupVersionResource, ns, obj),
				clienttesting.NewUpdateAction(r.GroupVersionResource, ns, odd), clienttesting.NewUpdateSubresourceAction(r.GroupVersionResource, "status", ns, odd),
				clienttesting.NewPatchAction(r.GroupVersionResource, ns, "a", types.MergePatchType, patch), clienttesting.NewUpdateAction(r.GroupVersionResource, ns, obj),
			}
			if rapid.Bool().Draw(rt, "as a fixture") {
				_ = c.Client().Tracker().Add(odd) // its other version may be there
			}
			for _, action := range actions {
				_, err := c.Client().Invokes(action, nil)
				if status := apierrors.APIStatus(nil); err != nil {
					require.ErrorAs(rt, err, &status, "%s of a %s", action.GetVerb(), r.Kind)
				}
			}
		}
		require.NoError(rt, c.Advance(time.Minute))
	})
}
