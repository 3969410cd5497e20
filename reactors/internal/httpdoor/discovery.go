package httpdoor

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/munnerz/goautoneg"
	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

const aggregatedType = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// discovery answers /api and /apis, down to a group version.
func (d *Door) discovery(r *http.Request, path []string) *reply {
	core := path[0] == "api"
	if core && len(path) > 1 {
		path = slices.Insert(path, 1, "")
	}
	versions := slices.DeleteFunc(apiserver.ServedResources(d.engine.Kinds.Edition()), func(resources []*kinds.Resource) bool {
		gv := resources[0].GroupVersion()
		return core != (gv.Group == "") || len(path) > 1 && gv.Group != path[1] || len(path) > 2 && gv.Version != path[2]
	})
	switch {
	case len(versions) == 0:
		return refusal(plainJSON, apiserver.NoSuchResource())
	case len(path) == 3:
		list := metav1.APIResourceList{TypeMeta: v1Kind("APIResourceList"), GroupVersion: versions[0][0].GroupVersion().String()}
		for _, resource := range versions[0] {
			list.APIResources = append(list.APIResources, apiserver.Describe(resource)...)
		}
		return document(list)
	case len(path) == 2:
		group := groups(versions)[0]
		group.TypeMeta = v1Kind("APIGroup")
		return document(group)
	case wantsAggregated(r):
		answer := document(aggregated(versions))
		answer.header.Set("Content-Type", aggregatedType)
		return answer
	case core:
		return document(metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"},
			ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{{ClientCIDR: "0.0.0.0/0", ServerAddress: r.Host}}})
	}
	return document(metav1.APIGroupList{TypeMeta: v1Kind("APIGroupList"), Groups: groups(versions)})
}

func v1Kind(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func wantsAggregated(r *http.Request) bool {
	return slices.ContainsFunc(goautoneg.ParseAccept(r.Header.Get("Accept")), func(clause goautoneg.Accept) bool {
		return clause.Type+"/"+clause.SubType == runtime.ContentTypeJSON && clause.Params["as"] == "APIGroupDiscoveryList" && clause.Params["v"] == "v2"
	})
}

func groups(versions [][]*kinds.Resource) (groups []metav1.APIGroup) {
	for _, resources := range versions {
		gv := resources[0].GroupVersion()
		version := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
		if len(groups) == 0 || groups[len(groups)-1].Name != gv.Group {
			groups = append(groups, metav1.APIGroup{Name: gv.Group, PreferredVersion: version})
		}
		group := &groups[len(groups)-1]
		group.Versions = append(group.Versions, version)
	}
	return groups
}

func aggregated(versions [][]*kinds.Resource) *discoveryv2.APIGroupDiscoveryList {
	list := &discoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: discoveryv2.SchemeGroupVersion.String(), Kind: "APIGroupDiscoveryList"}}
	for _, resources := range versions {
		gv := resources[0].GroupVersion()
		version := discoveryv2.APIVersionDiscovery{Version: gv.Version, Freshness: discoveryv2.DiscoveryFreshnessCurrent}
		for _, resource := range resources {
			version.Resources = append(version.Resources, aggregatedResource(resource))
		}
		if len(list.Items) == 0 || list.Items[len(list.Items)-1].Name != gv.Group {
			list.Items = append(list.Items, discoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: gv.Group}})
		}
		group := &list.Items[len(list.Items)-1]
		group.Versions = append(group.Versions, version)
	}
	return list
}

func aggregatedResource(r *kinds.Resource) discoveryv2.APIResourceDiscovery {
	described := apiserver.Describe(r)
	kind := func(entry metav1.APIResource) *metav1.GroupVersionKind {
		if r.Definition != nil && entry.Group == "" {
			entry.Group, entry.Version = r.Group, cmp.Or(entry.Version, r.Version)
		}
		return &metav1.GroupVersionKind{Group: entry.Group, Version: entry.Version, Kind: entry.Kind}
	}
	main := described[0]
	resource := discoveryv2.APIResourceDiscovery{
		Resource: main.Name, ResponseKind: kind(main), Scope: discoveryv2.ScopeCluster, SingularResource: main.SingularName,
		Verbs: main.Verbs, ShortNames: main.ShortNames, Categories: main.Categories,
	}
	if r.Namespaced {
		resource.Scope = discoveryv2.ScopeNamespace
	}
	for _, sub := range described[1:] {
		_, name, _ := strings.Cut(sub.Name, "/")
		resource.Subresources = append(resource.Subresources, discoveryv2.APISubresourceDiscovery{Subresource: name, ResponseKind: kind(sub), Verbs: sub.Verbs})
	}
	return resource
}
