package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Version returns the release that the simulator answers as.
func Version() *version.Info {
	return &version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", Platform: "linux/amd64"}
}

// Discovery lists what the server serves, by group version. The caller owns the result.
func Discovery() []*metav1.APIResourceList {
	var lists []*metav1.APIResourceList
	var last *kinds.Resource
	for _, r := range kinds.All() {
		if !served(r) {
			continue
		}
		if last == nil || last.GroupVersion() != r.GroupVersion() {
			lists = append(lists, &metav1.APIResourceList{GroupVersion: r.GroupVersion().String()})
		}
		list := lists[len(lists)-1]
		list.APIResources, last = append(list.APIResources, describe(r)...), r
	}
	return lists
}

func describe(r *kinds.Resource) []metav1.APIResource {
	resources := []metav1.APIResource{{
		Name: r.Resource, SingularName: r.Singular(), Kind: r.Kind, Namespaced: r.Namespaced,
		ShortNames: r.ShortNames(), Categories: r.Categories(), Verbs: verbs(r),
	}}
	subresource := func(name, group, version, kind string, verbs ...string) {
		resources = append(resources, metav1.APIResource{
			Name: r.Resource + "/" + name, Group: group, Version: version, Kind: kind, Namespaced: r.Namespaced, Verbs: verbs,
		})
	}
	if r.Resource == "pods" {
		subresource("binding", "", "", "Binding", "create")
		// Without this group and version, kubectl's drain deletes pods past their budgets.
		subresource("eviction", "policy", "v1", "Eviction", "create")
	}
	if r.HasScale {
		subresource("scale", "autoscaling", "v1", "Scale", "get", "patch", "update")
	}
	if hasStatus(r) {
		subresource("status", "", "", r.Kind, "get", "patch", "update")
	}
	return resources
}

func verbs(r *kinds.Resource) []string {
	switch {
	case !r.Stored:
		return []string{"create"}
	case r.Resource == "namespaces":
		return []string{"create", "delete", "get", "list", "patch", "update", "watch"}
	}
	return []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
}
