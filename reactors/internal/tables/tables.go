// Package tables turns objects into the columns and cells that kubectl get prints.
//
// It departs from a real server in that built-in columns have no descriptions, alpha and beta versions
// get the default columns, an autoscaling/v1 autoscaler shows only its CPU target, and the Scale of
// a custom resource has the column types and formats of a built-in one.
package tables

import (
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Of returns the columns and one row for each object, in order; the rows' Object is left for the caller to fill.
// empty is a zero object of the kind, so that an empty list has its columns.
func Of(empty runtime.Object, objects []runtime.Object, now time.Time) *metav1.Table {
	l := layoutOf(empty)
	table := &metav1.Table{ColumnDefinitions: slices.Clone(l.columns), Rows: make([]metav1.TableRow, len(objects))}
	for i, object := range objects {
		table.Rows[i].Cells = l.cells(object, clock(now))
		if pod, ok := object.(*corev1.Pod); ok {
			table.Rows[i].Conditions = podRowConditions(pod)
		}
	}
	return table
}

// A layout is how one kind is printed. Its cells hold only what decoding JSON gives, and int64.
type layout struct {
	kind    reflect.Type
	columns columns
	cells   func(runtime.Object, clock) []any
}

var layouts = slices.Concat(podLayouts, workloadLayouts, autoscalingLayouts, clusterLayouts, configLayouts, eventLayouts, networkLayouts, storageLayouts, accessLayouts)

func layoutOf(object runtime.Object) layout {
	for _, l := range layouts {
		if l.kind == reflect.TypeOf(object) {
			return l
		}
	}
	return define(createdAt, name, typed("date", "Created At"))
}

func define[T runtime.Object](cells func(T, clock) []any, groups ...columns) layout {
	return layout{reflect.TypeFor[T](), slices.Concat(groups...), func(object runtime.Object, now clock) []any { return cells(object.(T), now) }}
}

// createdAt gives the cells of a kind that has no layout of its own.
func createdAt(object runtime.Object, _ clock) []any {
	m, ok := object.(metav1.Object)
	if !ok {
		m = &metav1.ObjectMeta{}
	}
	return []any{m.GetName(), m.GetCreationTimestamp().UTC().Format(time.RFC3339)}
}

type columns = []metav1.TableColumnDefinition

var name = columns{{Name: "Name", Type: "string", Format: "name"}}

func typed(cellType string, names ...string) (all columns) {
	for _, name := range names {
		all = append(all, metav1.TableColumnDefinition{Name: name, Type: cellType})
	}
	return all
}

// text columns are declared as strings, although a real server puts numbers in some of them.
func text(names ...string) columns    { return typed("string", names...) }
func integer(names ...string) columns { return typed("integer", names...) }
func boolean(names ...string) columns { return typed("boolean", names...) }

// wide columns show with -o wide.
func wide(names ...string) columns {
	all := text(names...)
	for i := range all {
		all[i].Priority = 1
	}
	return all
}
