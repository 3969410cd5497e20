// Package snapshot reads from a live cluster what a rehearsal depends on, without its confidential values.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// formatVersion changes only if a release that reads the present one would misread what is written.
const formatVersion = "fakecluster/v1"

// maxRestarts bounds how often a list starts again because its pages have expired.
const maxRestarts = 2

// A Snapshot is what is written, as YAML or JSON.
type Snapshot struct {
	metav1.TypeMeta `json:",inline"`
	TakenAt         metav1.Time `json:"takenAt"`
	// Omitted names the resources that could not be read.
	Omitted []string                    `json:"omitted,omitempty"`
	Items   []unstructured.Unstructured `json:"items"`
}

// Options say how to take a snapshot.
type Options struct {
	Namespace string // empty for all
	PageSize  int64
	Warn      func(message string)
	// Progress hears after each page how many objects have been kept in all.
	Progress func(resource string, objects int)
}

type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// resources are in the order in which they are read: pods before their owners and all that they
// need, so that what is created meanwhile leaves no pod without them.
func resources() (all []resource) {
	add := func(group, version string, namespaced bool, names ...string) {
		for _, name := range names {
			all = append(all, resource{schema.GroupVersionResource{Group: group, Version: version, Resource: name}, namespaced})
		}
	}
	add("", "v1", true, "pods", "replicationcontrollers")
	add("apps", "v1", true, "replicasets", "deployments", "statefulsets", "daemonsets", "controllerrevisions")
	add("batch", "v1", true, "jobs", "cronjobs")
	add("policy", "v1", true, "poddisruptionbudgets")
	add("autoscaling", "v2", true, "horizontalpodautoscalers")
	add("", "v1", true, "persistentvolumeclaims", "services", "limitranges", "resourcequotas", "serviceaccounts", "configmaps", "secrets")
	add("", "v1", false, "persistentvolumes", "nodes", "namespaces")
	add("storage.k8s.io", "v1", false, "storageclasses", "csidrivers", "csinodes", "volumeattachments")
	add("scheduling.k8s.io", "v1", false, "priorityclasses")
	add("node.k8s.io", "v1", false, "runtimeclasses")
	return all
}

type taker struct {
	Options
	client   dynamic.Interface
	snapshot *Snapshot
	redactor redactor
}

// Take only lists. It goes on without a resource that it may not read, or that is not served.
func Take(ctx context.Context, client dynamic.Interface, opts Options) (*Snapshot, error) {
	s := &Snapshot{TypeMeta: metav1.TypeMeta{APIVersion: formatVersion, Kind: "Snapshot"}}
	t := &taker{Options: opts, client: client, snapshot: s, redactor: redactor{}}
	for _, r := range resources() {
		if err := t.take(ctx, r, t.redactor.builtIn); err != nil {
			return nil, err
		}
	}
	if len(s.Omitted) == len(resources()) {
		return nil, errors.New("nothing could be read: the user needs the right to list pods, nodes and workloads")
	}
	if t.Namespace != "" && !slices.Contains(s.Omitted, "namespaces") && !slices.ContainsFunc(s.Items, func(item unstructured.Unstructured) bool {
		return item.GetNamespace() == t.Namespace || item.GetKind() == "Namespace" && item.GetName() == t.Namespace
	}) {
		return nil, fmt.Errorf("the cluster has no namespace %q", t.Namespace)
	}
	if err := t.takeCustomOwners(ctx); err != nil {
		return nil, err
	}
	s.TakenAt = metav1.NewTime(time.Now())
	return s, nil
}

// take adds the objects of a resource that keep accepts, as it leaves them.
func (t *taker) take(ctx context.Context, r resource, keep func(*unstructured.Unstructured) bool) error {
	var lister dynamic.ResourceInterface = t.client.Resource(r.GroupVersionResource)
	if r.namespaced {
		lister = t.client.Resource(r.GroupVersionResource).Namespace(t.Namespace)
	}
	var kept []unstructured.Unstructured
	for next, restarts := "", 0; ; {
		page, err := lister.List(ctx, metav1.ListOptions{Limit: t.PageSize, Continue: next})
		switch {
		case apierrors.IsResourceExpired(err) && restarts < maxRestarts:
			kept, next, restarts = nil, "", restarts+1
			continue
		case apierrors.IsForbidden(err):
			t.omit(r, "may not be listed")
			return nil
		case apierrors.IsNotFound(err):
			t.omit(r, "are not served in "+r.Version)
			return nil
		case err != nil:
			return fmt.Errorf("listing %s: %w", r.GroupResource(), err)
		}
		for _, item := range page.Items {
			if keep(&item) {
				kept = append(kept, item)
			}
		}
		t.Progress(r.GroupResource().String(), len(t.snapshot.Items)+len(kept))
		if next = page.GetContinue(); next == "" {
			t.snapshot.Items = append(t.snapshot.Items, kept...)
			return nil
		}
	}
}

func (t *taker) omit(r resource, why string) {
	t.snapshot.Omitted = append(t.snapshot.Omitted, r.GroupResource().String())
	t.Warn(fmt.Sprintf("%s %s: the snapshot goes without them", r.GroupResource(), why))
}
