package validation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/plain"
)

func (c *podCheck) dnsLabel(at podPath, name string) {
	if !plain.Name(name) {
		c.invalid(at, name, inCharacters(utilvalidation.IsDNS1123Label(name))...)
	}
}

func (c *podCheck) subdomain(at podPath, name string) {
	if !plain.Domain(name) {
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
	if plain.Key(name) {
		return
	}
	for _, problem := range inCharacters(content.IsLabelKey(name)) {
		c.invalid(at, name, strings.Replace(problem, "a valid label key", "a qualified name", 1))
	}
}

func podLabelValueProblems(value string) []string {
	if plain.Value(value) {
		return nil
	}
	return inCharacters(content.IsLabelValue(value))
}

func (c *podCheck) labels(at podPath, labels map[string]string) {
	if plain.Labels(labels) {
		return
	}
	for _, key := range keysInOrder(nil, labels) {
		c.qualifiedName(at, key)
		c.invalid(at, labels[key], podLabelValueProblems(labels[key])...)
	}
}

func (c *podCheck) portName(at podPath, name string) {
	if !plain.Name(name) || len(name) > 15 || name[0] < 'a' || strings.Contains(name, "--") {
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
