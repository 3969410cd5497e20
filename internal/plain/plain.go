// Package plain recognises the usual forms of names and labels at a glance.
//
// The library checks them with regular expressions, which cost more than all the rest of a write's
// validation. What is plain is valid. What is not may be valid too: the library has the last word, and the wording.
package plain

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Name reports whether name is up to 63 lower-case letters and digits, with hyphens inside.
func Name(name string) bool {
	for i := range len(name) {
		if b := name[i]; !lowerOrDigit(b) && (b != '-' || i == 0 || i == len(name)-1) {
			return false
		}
	}
	return name != "" && len(name) <= validation.DNS1123LabelMaxLength
}

// Domain reports whether name is plain names joined by dots.
func Domain(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if !Name(part) {
			return false
		}
	}
	return len(name) <= validation.DNS1123SubdomainMaxLength
}

// Value reports whether a label's value is up to 63 letters and digits, with hyphens, underscores and dots inside.
func Value(value string) bool {
	for i := range len(value) {
		b, inside := value[i], i > 0 && i < len(value)-1
		if !lowerOrDigit(b) && (b < 'A' || b > 'Z') && (!inside || b != '-' && b != '_' && b != '.') {
			return false
		}
	}
	return len(value) <= validation.DNS1123LabelMaxLength
}

// Key reports whether the key of a label or annotation is a plain value, perhaps after a plain domain and a slash.
func Key(key string) bool {
	if prefix, name, ok := strings.Cut(key, "/"); ok {
		return Domain(prefix) && name != "" && Value(name)
	}
	return key != "" && Value(key)
}

// Labels reports whether every key and value is plain.
func Labels(set map[string]string) bool {
	for key, value := range set {
		if !Key(key) || !Value(value) {
			return false
		}
	}
	return true
}

// Selector is metav1.LabelSelectorAsSelector, but quick for one that has only plain labels to match.
func Selector(s *metav1.LabelSelector) (labels.Selector, error) {
	if s != nil && len(s.MatchLabels) > 0 && len(s.MatchExpressions) == 0 && Labels(s.MatchLabels) {
		return labels.SelectorFromValidatedSet(s.MatchLabels), nil
	}
	return metav1.LabelSelectorAsSelector(s)
}

func lowerOrDigit(b byte) bool { return b >= 'a' && b <= 'z' || b >= '0' && b <= '9' }
