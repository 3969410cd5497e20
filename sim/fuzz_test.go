package sim_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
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
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const gadgets = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"gadgets.example.com"},
"spec":{"group":"example.com","scope":"Namespaced","names":{"plural":"gadgets","kind":"Gadget"},"versions":[{"name":"v1","served":true,"storage":true,
"subresources":{"status":{},"scale":{"specReplicasPath":".spec.size","statusReplicasPath":".status.size"}},
"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}
{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":"a"},"spec":{"size":1}}`

// FuzzHTTP holds that no request stops the cluster, and that a refusal changes nothing.
func FuzzHTTP(f *testing.F) {
	methods := []string{"GET", "POST", "PUT", "PATCH", "DELETE"}
	mediaTypes := []string{
		"application/json", "application/yaml", "application/vnd.kubernetes.protobuf", "application/json-patch+json",
		"application/merge-patch+json", "application/strategic-merge-patch+json", "application/apply-patch+yaml", "application/json;as=Table;g=meta.k8s.io;v=v1",
	}
	paths := []string{
		"/api/v1/namespaces/default/pods", "/api/v1/namespaces/default/pods/a", "/api/v1/namespaces/default/pods/a/status", "/api/v1/namespaces/default/pods/a/eviction",
		"/api/v1/namespaces/default/pods/a/ephemeralcontainers", "/api/v1/namespaces/default/serviceaccounts/default/token", "/api/v1/namespaces/default/finalize",
		"/apis/apps/v1/namespaces/default/deployments/a", "/apis/apps/v1/namespaces/default/deployments/a/scale", "/apis/example.com/v1/namespaces/default/gadgets/a",
		"/apis/example.com/v1/namespaces/default/gadgets/a/scale", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.example.com", "/apis//v1/a", "/",
	}
	bodies := []string{
		`null`, `{"spec":null,"status":3}`, `[{"op":"test","path":"/spec","value":[null]}]`, `{"metadata":{"name":"a"},"spec":{"replicas":2,"containers":[null]}}`,
		`{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":"a"},"spec":[]}`, "k8s\x00",
	}
	for i, path := range paths {
		for j, body := range bodies {
			f.Add(uint8(3), path+"?fieldManager=m", uint8(3+(i+j)%4), uint8(j), []byte(body))
			f.Add(uint8(i+j), path, uint8(j%3), uint8(i), []byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, method uint8, path string, contentType, accept uint8, body []byte) {
		target, err := url.Parse(path)
		if err != nil {
			t.Skip("a client could not send it")
		}
		c := stepped(t, sim.WithNodes(1), sim.WithCRDValidation(crdvalidation.Upstream()))
		require.NoError(t, c.Add(sim.Pod("a"), sim.Deployment("a", 1)))
		require.NoError(t, c.Load(strings.NewReader(gadgets)))
		require.NoError(t, c.Settle())
		revision := func() string {
			list, err := c.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			return list.ResourceVersion
		}
		before := revision()

		req := &http.Request{Method: methods[int(method)%len(methods)], URL: target, Body: io.NopCloser(bytes.NewReader(body)), Header: http.Header{
			"Content-Type": {mediaTypes[int(contentType)%len(mediaTypes)]}, "Accept": {mediaTypes[int(accept)%len(mediaTypes)] + ",*/*"},
		}}
		resp, err := c.RESTConfig().Transport.RoundTrip(req.WithContext(t.Context()))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		if after := revision(); resp.StatusCode >= 400 && req.Method != "DELETE" { // a collection may go in part
			require.Equal(t, before, after)
		}
		require.NoError(t, c.Advance(time.Second))
	})
}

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
