package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/sim"
)

// names lists the objects of one kind, by name or as Explain takes them.
func names[T sim.Object](c *sim.Cluster, kind string) (found []string) {
	for _, obj := range sim.List[T](c) {
		found = append(found, path.Join(obj.GetNamespace(), kind, obj.GetName()))
	}
	return found
}

// services lists the topmost workloads whose pods run for good.
func services(c *sim.Cluster) []workloadState {
	found := []workloadState{}
	add := func(obj sim.Object, kind string, desired, ready int32) {
		found = append(found, workloadState{path.Join(obj.GetNamespace(), kind, obj.GetName()), desired, ready})
	}
	for _, w := range sim.List[*appsv1.Deployment](c) {
		add(w, "deployment", ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	for _, w := range sim.List[*appsv1.ReplicaSet](c) {
		owner, desired := metav1.GetControllerOf(w), ptr.Deref(w.Spec.Replicas, 1)
		if owner == nil || desired > 0 && (owner.Kind != "Deployment" || sim.Get[*appsv1.Deployment](c, w.Namespace+"/"+owner.Name) == nil) {
			add(w, "replicaset", desired, w.Status.ReadyReplicas)
		}
	}
	for _, w := range sim.List[*corev1.ReplicationController](c) {
		add(w, "replicationcontroller", ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	for _, w := range sim.List[*appsv1.StatefulSet](c) {
		add(w, "statefulset", ptr.Deref(w.Spec.Replicas, 1), w.Status.ReadyReplicas)
	}
	for _, w := range sim.List[*appsv1.DaemonSet](c) {
		add(w, "daemonset", w.Status.DesiredNumberScheduled, w.Status.NumberReady)
	}
	return found
}

// workloadNames lists the workloads that users make, as Explain takes them.
func workloadNames(c *sim.Cluster) (found []string) {
	for _, w := range services(c) {
		found = append(found, w.Object)
	}
	return append(found, names[*batchv1.Job](c, "job")...)
}

// drainable lists what can be drained or evicted.
func drainable(c *sim.Cluster) []string {
	return slices.Concat(names[*corev1.Node](c, "node"), names[*corev1.Pod](c, "pod"))
}

// explainable lists what can be named without its kind or namespace.
func explainable(c *sim.Cluster) []string {
	return slices.Concat(workloadNames(c), drainable(c), names[*batchv1.CronJob](c, "cronjob"),
		names[*policyv1.PodDisruptionBudget](c, "poddisruptionbudget"), names[*corev1.PersistentVolumeClaim](c, "persistentvolumeclaim"))
}

// builtInKinds is what the discovery of a new cluster lists.
var builtInKinds = sync.OnceValue(func() []*metav1.APIResourceList {
	c, err := sim.New(sim.WithAPIOnly(), sim.WithSeed(1))
	if err != nil {
		panic(err) // the options are constant
	}
	defer c.Close()
	return c.Client().Resources
})

// kindNamed takes a plural, a singular or a short name, also with its group, as kubectl prints it: deployment.apps.
func kindNamed(name string) *metav1.APIResource {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	for _, list := range builtInKinds() {
		for _, r := range list.APIResources {
			if r.SingularName != "" && (name == r.Name || name == r.SingularName || slices.Contains(r.ShortNames, name)) {
				return &r
			}
		}
	}
	return nil
}

// withKinds turns kubectl's "pod a b" into "pod/a pod/b".
func withKinds(args []string) []string {
	if len(args) < 2 || kindNamed(args[0]) == nil || strings.Contains(strings.Join(args, ""), "/") {
		return args
	}
	var objects []string
	for _, name := range args[1:] {
		objects = append(objects, args[0]+"/"+name)
	}
	return objects
}

// A finder completes the names of objects.
type finder struct {
	objects   []string
	namespace string // preferred
	only      bool   // and no other is searched
}

// find takes NAME, KIND/NAME, NAMESPACE/NAME or NAMESPACE/KIND/NAME, and returns what Explain takes.
func (f finder) find(text string) (string, error) {
	parts := strings.Split(text, "/")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return "", fmt.Errorf("%q names no object: want one such as pod/web-0 or shop/deployment/web", text)
	}
	name, kind := parts[len(parts)-1], ""
	if len(parts) > 1 {
		switch resource := kindNamed(parts[len(parts)-2]); {
		case resource == nil && len(parts) == 3:
			return text, nil // Explain says what kinds there are
		case resource == nil:
			f.namespace, f.only = parts[0], true
		case len(parts) == 3:
			return parts[0] + "/" + resource.SingularName + "/" + name, nil
		case !resource.Namespaced:
			return resource.SingularName + "/" + name, nil
		default:
			kind = resource.SingularName
		}
	}
	switch found := f.matches(kind, name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("%s could be %s: give one in full", text, someOf(found, 5))
	case kind != "":
		return f.namespace + "/" + kind + "/" + name, nil
	}
	return "", fmt.Errorf("there is no %s: name an object as in pod/web-0, shop/deployment/web or node/node-1", text)
}

func (f finder) matches(kind, name string) []string {
	var near, far []string
	for _, object := range f.objects {
		switch parts := strings.Split(object, "/"); {
		case parts[len(parts)-1] != name, kind != "" && parts[len(parts)-2] != kind:
		case len(parts) == 2 || parts[0] == f.namespace:
			near = append(near, object)
		default:
			far = append(far, object)
		}
	}
	if len(near) > 0 || f.only {
		return near
	}
	return far
}
