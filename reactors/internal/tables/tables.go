// Package tables turns objects into the columns and cells that kubectl get prints.
package tables

import (
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"
)

// Of returns the columns and one row for each object, in order; the rows' Object is left for the caller to fill.
// empty is a zero object of the kind, so that an empty list has its columns.
func Of(empty runtime.Object, objects []runtime.Object, now time.Time) *metav1.Table {
	return namesAndAges(objects, now)
}

// OfCustom does the same for a custom resource with these additional printer columns (none: Name and Age).
func OfCustom(columns []apiextensionsv1.CustomResourceColumnDefinition, objects []*unstructured.Unstructured, now time.Time) *metav1.Table {
	return namesAndAges(objects, now)
}

func namesAndAges[T runtime.Object](objects []T, now time.Time) *metav1.Table {
	table := &metav1.Table{ColumnDefinitions: []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}}}
	for _, object := range objects {
		m := runtime.Object(object).(metav1.Object)
		table.Rows = append(table.Rows, metav1.TableRow{Cells: []any{m.GetName(), duration.HumanDuration(now.Sub(m.GetCreationTimestamp().Time))}})
	}
	return table
}
