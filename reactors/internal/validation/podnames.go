package validation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The library checks names with regular expressions, which cost more than all the
// rest of a pod's validation. So it is asked only about names that fail a quick test.

// isPlainName reports whether name is up to 63 lower-case letters and digits, with hyphens inside.
func isPlainName(name string) bool {
	for i := range len(name) {
		b := name[i]
		if (b < 'a' || b > 'z') && (b < '0' || b > '9') && (b != '-' || i == 0 || i == len(name)-1) {
			return false
		}
	}
	return name != "" && len(name) <= utilvalidation.DNS1123LabelMaxLength
}

// isPlainDomain reports whether name is plain names joined by dots.
func isPlainDomain(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if !isPlainName(part) {
			return false
		}
	}
	return len(name) <= utilvalidation.DNS1123SubdomainMaxLength
}

func (c *podCheck) dnsLabel(at podPath, name string) {
	if !isPlainName(name) {
		c.invalid(at, name, inCharacters(utilvalidation.IsDNS1123Label(name))...)
	}
}

func (c *podCheck) subdomain(at podPath, name string) {
	if !isPlainDomain(name) {
		c.invalid(at, name, inCharacters(utilvalidation.IsDNS1123Subdomain(name))...)
	}
}

// inCharacters words a length as 1.34 does, whatever the version of the library.
func inCharacters(problems []string) []string {
	for i, problem := range problems {
		if rest, ok := strings.CutSuffix(problem, " bytes"); ok {
			problems[i] = rest + " characters"
		}
	}
	return problems
}

func (c *podCheck) qualifiedName(at podPath, name string) {
	prefix, rest, prefixed := strings.Cut(name, "/")
	if isPlainName(name) || prefixed && isPlainDomain(prefix) && isPlainName(rest) {
		return
	}
	for _, problem := range inCharacters(content.IsLabelKey(name)) {
		c.invalid(at, name, strings.Replace(problem, "a valid label key", "a qualified name", 1))
	}
}

func podLabelValueProblems(value string) []string {
	if value == "" || isPlainName(value) {
		return nil
	}
	return inCharacters(content.IsLabelValue(value))
}

func (c *podCheck) labels(at podPath, labels map[string]string) {
	for _, key := range keysInOrder(make([]string, 0, 8), labels) {
		c.qualifiedName(at, key)
		c.invalid(at, labels[key], podLabelValueProblems(labels[key])...)
	}
}

func (c *podCheck) portName(at podPath, name string) {
	if !isPlainName(name) || len(name) > 15 || name[0] < 'a' || strings.Contains(name, "--") {
		c.invalid(at, name, inCharacters(utilvalidation.IsValidPortName(name))...)
	}
}

// ip checks an address, which may have leading zeros.
func (c *podCheck) ip(at podPath, ip string) {
	c.add(utilvalidation.IsValidIPForLegacyField(at.Path, ip, false, nil)...)
}

func hasBackstep(path string) bool {
	return strings.Contains(path, "..") && slices.Contains(strings.Split(path, "/"), "..")
}

func (c *podCheck) noBackstep(at podPath, path string) {
	if hasBackstep(path) {
		c.add(field.Invalid(at.Path, path, "must not contain '..'"))
	}
}

// descending checks a path that must stay below the directory that it starts from.
func (c *podCheck) descending(at podPath, path string) {
	if strings.HasPrefix(path, "/") {
		c.invalid(at, path, "must be a relative path")
	}
	c.noBackstep(at, path)
}
