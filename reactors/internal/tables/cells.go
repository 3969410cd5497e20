package tables

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
)

const (
	none    = "<none>"
	unset   = "<unset>"
	unknown = "<unknown>"
)

// A clock is the time at which a table is made.
type clock time.Time

func (now clock) since(t time.Time) string {
	if t.IsZero() {
		return unknown
	}
	return duration.HumanDuration(time.Time(now).Sub(t))
}

func (now clock) age(object metav1.Object) string {
	return now.since(object.GetCreationTimestamp().Time)
}

func each[T any](items []T, word func(T) string) []string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	return words
}

func commas(words []string) string { return strings.Join(words, ",") }

// firstFew joins up to limit words and counts the rest.
func firstFew(words []string, limit int, separator string) string {
	if len(words) <= limit {
		return strings.Join(words, separator)
	}
	return fmt.Sprintf("%s + %d more...", strings.Join(words[:limit], separator), len(words)-limit)
}

// firstThree is for the lists of an EndpointSlice.
func firstThree(words []string) string { return cmp.Or(firstFew(words, 3, ","), unset) }

// amount takes a copy, since String writes to its receiver.
func amount(q resource.Quantity) string { return q.String() }

func ratio(part, whole int32) string { return fmt.Sprintf("%d/%d", part, whole) }

func orElse[T any](value *T, absent string) string {
	if value == nil {
		return absent
	}
	return fmt.Sprint(*value)
}

func titled(value bool) string {
	if value {
		return "True"
	}
	return "False"
}

func containerNames(spec *corev1.PodSpec) string {
	return commas(each(spec.Containers, func(c corev1.Container) string { return c.Name }))
}

func images(spec *corev1.PodSpec) string {
	return commas(each(spec.Containers, func(c corev1.Container) string { return c.Image }))
}
