package validation

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A podPath is a field path that costs nothing while it is nil: so are all below it.
type podPath struct{ *field.Path }

func (p podPath) child(name string) podPath {
	if p.Path == nil {
		return p
	}
	return podPath{p.Child(name)}
}

func (p podPath) index(i int) podPath {
	if p.Path == nil {
		return p
	}
	return podPath{p.Index(i)}
}

func (p podPath) key(key string) podPath {
	if p.Path == nil {
		return p
	}
	return podPath{p.Key(key)}
}

// A podCheck gathers what is wrong with one pod or template.
type podCheck struct {
	spec       *corev1.PodSpec
	podName    string // empty for a template
	badVolumes []int  // which no container can mount
	errs       field.ErrorList
}

// check runs the checks of a spec. Nearly every pod is valid, so it builds
// field paths only in a second run, once the first has found something.
func (c *podCheck) check(at podPath) {
	before := len(c.errs)
	if c.podSpec(podPath{}); len(c.errs) > before {
		c.errs, c.badVolumes = c.errs[:before], nil
		c.podSpec(at)
	}
}

func (c *podCheck) add(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

// require reports whether a field is given, and complains if it is not.
func (c *podCheck) require(given bool, at podPath) bool {
	if !given {
		c.add(field.Required(at.Path, ""))
	}
	return given
}

func (c *podCheck) forbid(given bool, at podPath, why string) {
	if given {
		c.add(field.Forbidden(at.Path, why))
	}
}

// invalid adds an error for each problem that a value has.
func (c *podCheck) invalid(at podPath, value string, problems ...string) {
	for _, problem := range problems {
		c.add(field.Invalid(at.Path, value, problem))
	}
}

func (c *podCheck) invalidNumber(at podPath, value int64, problems ...string) {
	for _, problem := range problems {
		c.add(field.Invalid(at.Path, value, problem))
	}
}

// A podField says whether the field of that name is set.
type podField struct {
	name string
	set  bool
}

func (c *podCheck) forbidAll(at podPath, why string, fields ...podField) {
	for _, f := range fields {
		c.forbid(f.set, at.child(f.name), why)
	}
}

// firstPodField returns the name of the first field that is set, or "", and the fields after it.
func firstPodField(fields ...podField) (name string, rest []podField) {
	for i, f := range fields {
		if f.set {
			return f.name, fields[i+1:]
		}
	}
	return "", nil
}

// sortFrom orders by field the errors that were found in the order of a map.
func (c *podCheck) sortFrom(start int) {
	slices.SortStableFunc(c.errs[start:], func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
}

// keysInOrder sorts the keys of m into a buffer, which can stay on the caller's stack.
func keysInOrder[K ~string, V any](buffer []K, m map[K]V) []K {
	for key := range m {
		buffer = append(buffer, key)
	}
	slices.Sort(buffer)
	return buffer
}

// podEnum checks that a value, unless nil, is among the supported ones.
func podEnum[T ~string](c *podCheck, at podPath, value *T, supported ...T) {
	if value != nil && !slices.Contains(supported, *value) {
		c.add(field.NotSupported(at.Path, *value, slices.Clone(supported)))
	}
}
