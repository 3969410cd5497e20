package scale

import (
	"fmt"
	"math"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// Path returns where a kind that has a scale keeps the replicas that it wants.
func Path(r *kinds.Resource) []string {
	if r.Definition == nil {
		return []string{"spec", "replicas"}
	}
	return split(r.Definition.Version.Subresources.Scale.SpecReplicasPath)
}

// Unset is the answer to a read of the scale of a custom object that does not say how many replicas it wants.
func Unset(r *kinds.Resource) error {
	return apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", r.Definition.Version.Subresources.Scale.SpecReplicasPath))
}

func split(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// customFields reads a custom object by the paths of its CRD. What they give is a copy.
func customFields(obj *kinds.Custom) (f fields, ok bool) {
	r := kinds.ForObject(obj)
	if !r.HasScale {
		return f, false
	}
	count := func(path string) *int32 {
		if n, found, _ := unstructured.NestedInt64(obj.Fields, split(path)...); found {
			return ptr.To(int32(max(math.MinInt32, min(n, math.MaxInt32))))
		}
		return nil
	}
	paths := r.Definition.Version.Subresources.Scale
	f.wanted, f.current = ptr.To(count(paths.SpecReplicasPath)), ptr.Deref(count(paths.StatusReplicasPath), 0)
	if paths.LabelSelectorPath != nil {
		f.selectorText, _, _ = unstructured.NestedString(obj.Fields, split(*paths.LabelSelectorPath)...)
	}
	return f, true
}
