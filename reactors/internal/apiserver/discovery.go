package apiserver

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Version returns the release that the simulator answers as.
func Version() *version.Info {
	return &version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3", Platform: "linux/amd64"}
}

// ServedResources returns what the server serves, by group version: the core group,
// the other built-in ones, and then the custom ones, each with its preferred version first.
func ServedResources(edition *kinds.Edition) [][]*kinds.Resource { return byVersion(edition.All()) }

func byVersion(all []*kinds.Resource) (versions [][]*kinds.Resource) {
	resources := slices.DeleteFunc(slices.Clone(all), func(r *kinds.Resource) bool { return !Served(r) })
	builtIn := map[string]int{}
	for _, r := range resources {
		if r.Definition == nil {
			builtIn[r.Group] = -1
		}
	}
	slices.SortStableFunc(resources, func(a, b *kinds.Resource) int {
		if a.Group == b.Group && a.Version != b.Version {
			return newerFirst(a.Version, b.Version)
		}
		return cmp.Or(builtIn[a.Group]-builtIn[b.Group], cmp.Compare(a.Group, b.Group))
	})
	for i, r := range resources {
		if i == 0 || resources[i-1].GroupVersion() != r.GroupVersion() {
			versions = append(versions, nil)
		}
		versions[len(versions)-1] = append(versions[len(versions)-1], r)
	}
	return versions
}

func newerFirst(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) }

// builtInDiscovery is made once, since each fake client needs it. It must be copied.
var builtInDiscovery = sync.OnceValue(func() []*metav1.APIResourceList { return describeAll(kinds.All()) })

// Discovery describes ServedResources. The caller owns the result.
func Discovery(edition *kinds.Edition) []*metav1.APIResourceList {
	inBuiltInGroup := func(custom *kinds.Resource) bool {
		return slices.ContainsFunc(kinds.All(), func(r *kinds.Resource) bool { return r.Group == custom.Group })
	}
	if slices.ContainsFunc(edition.Custom(), inBuiltInGroup) {
		return describeAll(edition.All())
	}
	return append(copyLists(builtInDiscovery()), describeAll(edition.Custom())...)
}

// copyLists is a deep copy that takes the words of each list from one allocation.
func copyLists(lists []*metav1.APIResourceList) []*metav1.APIResourceList {
	copies := make([]*metav1.APIResourceList, len(lists), len(lists)+1) // metrics come next
	for i, list := range lists {
		resources, count := slices.Clone(list.APIResources), 0
		for j := range resources {
			count += len(resources[j].Verbs) + len(resources[j].ShortNames) + len(resources[j].Categories)
		}
		words := make([]string, 0, count)
		own := func(shared []string) []string {
			if shared == nil {
				return nil
			}
			words = append(words, shared...)
			return slices.Clip(words[len(words)-len(shared):])
		}
		for j := range resources {
			r := &resources[j]
			r.Verbs, r.ShortNames, r.Categories = own(r.Verbs), own(r.ShortNames), own(r.Categories)
		}
		copies[i] = &metav1.APIResourceList{GroupVersion: list.GroupVersion, APIResources: resources}
	}
	return copies
}

func describeAll(all []*kinds.Resource) (lists []*metav1.APIResourceList) {
	for _, resources := range byVersion(all) {
		list := &metav1.APIResourceList{GroupVersion: resources[0].GroupVersion().String()}
		for _, r := range resources {
			list.APIResources = append(list.APIResources, Describe(r)...)
		}
		lists = append(lists, list)
	}
	return lists
}

// Describe returns the resource's entry in discovery, and then those of its subresources.
func Describe(r *kinds.Resource) []metav1.APIResource {
	resources := []metav1.APIResource{{
		Name: r.Resource, SingularName: r.Singular(), Kind: r.Kind, Namespaced: r.Namespaced,
		ShortNames: slices.Clone(r.ShortNames()), Categories: slices.Clone(r.Categories()), Verbs: slices.Clone(verbs(r)),
	}}
	for _, sub := range subresources {
		if !sub.of(r) {
			continue
		}
		entry := metav1.APIResource{Name: r.Resource + "/" + sub.name, Kind: cmp.Or(sub.kind.Kind, r.Kind), Namespaced: r.Namespaced, Verbs: slices.Clone(sub.verbs)}
		if sub.kind.Group != "" {
			entry.Group, entry.Version = sub.kind.Group, sub.kind.Version
		}
		resources = append(resources, entry)
	}
	return resources
}

var allVerbs = []string{"create", "delete", "get", "list", "patch", "update", "watch", "deletecollection"}

func verbs(r *kinds.Resource) []string {
	switch {
	case r.Measured():
		return allVerbs[2:4]
	case !r.Stored:
		return allVerbs[:1]
	case only[*corev1.Namespace](r):
		return allVerbs[:len(allVerbs)-1]
	}
	return allVerbs
}
