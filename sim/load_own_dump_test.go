package sim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fakecluster/fakecluster/sim"
)

func withKinds[T sim.Object](t *testing.T, c *sim.Cluster) (objects []runtime.Object) {
	for _, obj := range sim.List[T](c) {
		kinds, _, err := scheme.Scheme.ObjectKinds(obj)
		require.NoError(t, err)
		obj.GetObjectKind().SetGroupVersionKind(kinds[0])
		objects = append(objects, obj)
	}
	return objects
}

func ownDump(t *testing.T, c *sim.Cluster) (objects []runtime.Object) {
	for _, list := range []func(*testing.T, *sim.Cluster) []runtime.Object{
		withKinds[*corev1.Node], withKinds[*appsv1.Deployment], withKinds[*appsv1.ReplicaSet], withKinds[*corev1.Pod], withKinds[*corev1.Service],
	} {
		objects = append(objects, list(t, c)...)
	}
	return objects
}

// identifiers returns what no other object may have.
func identifiers(obj runtime.Object) []string {
	ids := []string{string(obj.(metav1.Object).GetUID())}
	switch obj := obj.(type) {
	case *corev1.Node:
		ids = append(ids, obj.Status.Addresses[0].Address, obj.Spec.PodCIDR)
	case *corev1.Service:
		ids = append(ids, obj.Spec.ClusterIP)
	case *corev1.Pod:
		ids = append(ids, obj.Status.PodIP, obj.Status.ContainerStatuses[0].ContainerID)
	}
	return ids
}

func TestTheSameSeedRepeatsNothingOfItsOwnDump(t *testing.T) {
	var dump []runtime.Object
	for generation := range 3 { // the last loads a dump of a loaded dump
		c := stepped(t, sim.WithSeed(1))
		if generation > 0 {
			text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": dump})
			require.NoError(t, err)
			require.NoError(t, c.Load(bytes.NewReader(text)))
		}
		name := fmt.Sprint("app-", generation)
		require.NoError(t, c.AddNode(name+"-a"))
		require.NoError(t, c.AddNode(name+"-b"))
		require.NoError(t, c.Add(sim.Deployment(name, 20), sim.Service(name)))
		require.NoError(t, c.Settle())

		dump = ownDump(t, c)
		holders := map[string]string{}
		for _, obj := range dump {
			for _, id := range identifiers(obj) {
				holder := obj.(metav1.Object).GetName()
				require.Empty(t, holders[id], "generation %d: %s has %s too", generation, holder, id)
				holders[id] = holder
			}
		}
	}
}

func TestTheNameAndUIDOfAFixtureThatHasGoneAreNotDrawnAgain(t *testing.T) {
	create := func(c *sim.Cluster) *corev1.ConfigMap {
		made, err := c.Client().CoreV1().ConfigMaps("default").Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "a-"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		return made
	}
	old, c := create(stepped(t, sim.WithSeed(1))), stepped(t, sim.WithSeed(1))
	require.NoError(t, c.Add(old))
	require.NoError(t, c.Client().CoreV1().ConfigMaps("default").Delete(t.Context(), old.Name, metav1.DeleteOptions{}))
	made := create(c)
	require.NotEqual(t, old.Name, made.Name)
	require.NotEqual(t, old.UID, made.UID)
}
