package tables

import (
	"cmp"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
)

// OfCustom does the same as Of for a custom resource with these additional printer columns (none: Name and Age).
func OfCustom(columns []apiextensionsv1.CustomResourceColumnDefinition, objects []*unstructured.Unstructured, now time.Time) *metav1.Table {
	if len(columns) == 0 {
		columns = []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}}
	}
	table := &metav1.Table{ColumnDefinitions: slices.Clone(name), Rows: make([]metav1.TableRow, len(objects))}
	for i, object := range objects {
		table.Rows[i].Cells = []any{object.GetName()}
	}
	for _, c := range columns {
		path := jsonpath.New(c.Name).AllowMissingKeys(true)
		if path.Parse("{"+c.JSONPath+"}") != nil {
			break // a real server also drops the columns that follow
		}
		table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{
			Name: c.Name, Type: c.Type, Format: c.Format, Priority: c.Priority,
			Description: cmp.Or(c.Description, "Custom resource definition column (in JSONPath format): "+c.JSONPath),
		})
		for i, object := range objects {
			table.Rows[i].Cells = append(table.Rows[i].Cells, customCell(path, c.Type, object, clock(now)))
		}
	}
	return table
}

// customCell is the first value at the path, or nil if there is none of that type.
func customCell(path *jsonpath.JSONPath, cellType string, object *unstructured.Unstructured, now clock) any {
	found, err := path.FindResults(object.Object)
	if err != nil || len(found) == 0 || len(found[0]) == 0 {
		return nil
	}
	value := found[0][0].Interface()
	if cellType != "string" {
		return asType(value, cellType, now)
	}
	if value == nil {
		return "<no value>"
	}
	var printed strings.Builder
	if path.PrintResults(&printed, found[0][:1]) != nil {
		return nil
	}
	return printed.String()
}

func asType(value any, cellType string, now clock) any {
	switch value := value.(type) {
	case int64:
		return asNumber(value, cellType)
	case float64:
		return asNumber(value, cellType)
	case bool:
		if cellType == "boolean" {
			return value
		}
	case string:
		if cellType == "date" {
			var t metav1.Time
			if t.UnmarshalQueryParameter(value) != nil {
				return "<invalid>"
			}
			return now.since(t.Time)
		}
	}
	return nil
}

func asNumber[T int64 | float64](value T, cellType string) any {
	switch cellType {
	case "integer":
		return int64(value)
	case "number":
		return float64(value)
	}
	return nil
}
