package apiserver

import (
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func TestDiscoveryIsWholeAndTheCallersOwn(t *testing.T) {
	for _, group := range []string{"a.example.com", "networking.k8s.io"} {
		catalog := kinds.NewCatalog()
		catalog.ServeMetrics()
		require.NoError(t, catalog.Define([]*kinds.CRD{{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
		}}}))
		want := describeAll(catalog.Edition().All())

		got := Discovery(catalog.Edition())
		for _, list := range got {
			for _, r := range list.APIResources {
				_, _, _ = append(r.Verbs, "spilt"), append(r.ShortNames, "spilt"), append(r.Categories, "spilt")
			}
		}
		require.Equal(t, want, got)

		for _, list := range got {
			for _, r := range list.APIResources {
				clear(r.Verbs)
				clear(r.ShortNames)
				clear(r.Categories)
			}
			clear(list.APIResources)
			*list = metav1.APIResourceList{}
		}
		require.Equal(t, want, Discovery(catalog.Edition()))
	}
}
