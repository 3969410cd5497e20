package limits

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

const gadgets = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"gadgets.example.com"},
"spec":{"group":"example.com","scope":"Namespaced","names":{"plural":"gadgets","kind":"Gadget"},"versions":[{"name":"v1","served":true,"storage":true,
"subresources":{"status":{},"scale":{"specReplicasPath":".spec.size","statusReplicasPath":".status.size"}},
"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}
{"apiVersion":"example.com/v1","kind":"Gadget","metadata":{"name":"a"},"spec":{"size":1}}`

// A gadget gives fields to aim at. Its CRD takes any.
type gadget struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              gadgetPart `json:"spec"`
	Status            gadgetPart `json:"status"`
}

type gadgetPart struct {
	Size  int          `json:"size"`
	Parts []gadgetPart `json:"parts"`
}

// A subject is an object named "a" that fuzzers aim at, or a subresource of it.
type subject struct {
	resource    schema.GroupVersionResource
	subresource string
	shape       any            // has the fields
	object      runtime.Object // nil for the gadget
}

func subjects() (all []subject) {
	add := func(gv schema.GroupVersion, resource string, object runtime.Object, subresources ...string) {
		for _, sub := range append([]string{"", "status"}, subresources...) {
			s := subject{gv.WithResource(resource), sub, object, object}
			if sub == "scale" {
				s.shape = &autoscalingv1.Scale{}
			} else if object == nil {
				s.shape = &gadget{}
			}
			all = append(all, s)
		}
	}
	core, apps, batch, cpu := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, batchv1.SchemeGroupVersion, sim.Requests("cpu", "1")
	add(core, "pods", sim.Pod("a", cpu), "ephemeralcontainers")
	add(core, "nodes", sim.Node("a"))
	add(core, "services", sim.Service("a", sim.Labeled("app", "web")))
	add(apps, "deployments", sim.Deployment("a", 2, cpu), "scale")
	add(apps, "replicasets", sim.ReplicaSet("a", 1, cpu))
	add(apps, "statefulsets", sim.StatefulSet("a", 1, sim.ClaimTemplate("data", "1Gi")), "scale")
	add(apps, "daemonsets", sim.DaemonSet("a", cpu))
	add(batch, "jobs", sim.Job("a", cpu))
	add(batch, "cronjobs", sim.CronJob("a", "* * * * *"))
	add(schema.GroupVersion{Group: "example.com", Version: "v1"}, "gadgets", nil, "scale")
	add(policyv1.SchemeGroupVersion, "poddisruptionbudgets", sim.Budget("a", sim.MinAvailable(1), sim.Labeled("app", "web")))
	add(autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers", autoscaler("a", "web", 1, 3))
	return all
}

func autoscaler(name, deployment string, least, most int32) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		MinReplicas: &least, MaxReplicas: most, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: deployment},
	}}
}

func (s subject) namespace() string {
	if s.resource.Resource == "nodes" {
		return ""
	}
	return metav1.NamespaceDefault
}

// collection returns the path under which the object is.
func (s subject) collection() string {
	path := strings.Replace("/apis/"+s.resource.GroupVersion().String(), "/apis/v1", "/api/v1", 1)
	if s.namespace() != "" {
		path += "/namespaces/" + s.namespace()
	}
	return path + "/" + s.resource.Resource
}

func (s subject) path() string { return strings.TrimSuffix(s.collection()+"/a/"+s.subresource, "/") }

// cluster has the subject at rest, beside a Deployment "web".
func (s subject) cluster(t testing.TB) *sim.Cluster {
	c := newCluster(t, sim.WithCRDValidation(crdvalidation.Upstream()), sim.WithSeed(1))
	require.NoError(t, c.Add(sim.Deployment("web", 1, sim.Requests("cpu", "1"))))
	if s.namespace() != "" {
		require.NoError(t, c.AddNode("a"))
	}
	if s.object == nil {
		require.NoError(t, c.Load(strings.NewReader(gadgets)))
	} else {
		require.NoError(t, c.Add(s.object))
	}
	require.NoError(t, c.Settle())
	return c
}

func revision(t testing.TB, c *sim.Cluster) string {
	list, err := c.Client().CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.ResourceVersion
}

// realFailures are the 500s that a real server gives for a bad request.
var realFailures = regexp.MustCompile(strings.Join([]string{
	`^failed to create typed (patch|live) object`, `^failed to convert new object`, // apply
	`^resourceVersion: Invalid value`, `^resourceVersion should not be set`, `^target\.(kind|name): `, `^etcdserver: request is too large`,
	`^duplicate nodePort`, `^Internal error occurred: (the spec replicas field|failed to allocate|value cannot be set)`,
}, "|"))

// requireUnharmed fails unless the cluster runs on, and can still show the subject's kind in full.
func (s subject) requireUnharmed(t testing.TB, c *sim.Cluster) {
	require.NoError(t, c.Advance(70*time.Second))
	for _, accept := range []string{runtime.ContentTypeJSON, table} {
		reply := send(t, c, request{method: "GET", url: s.collection(), accept: accept})
		require.Contains(t, []int{200, 404}, reply.code, "%s", reply.body) // a CRD may have gone
		require.True(t, reply.code != 200 || json.Valid(reply.body))
	}
	require.NotEmpty(t, c.Diagnosis())
}
