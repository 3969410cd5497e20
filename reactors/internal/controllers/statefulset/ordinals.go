package statefulset

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// splitOrdinal takes "web-3" apart.
func splitOrdinal(name string) (stem string, ordinal int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	digits := name[dash+1:]
	if dash < 0 || digits == "" || strings.Trim(digits, "0123456789") != "" || digits[0] == '0' && len(digits) > 1 {
		return "", 0, false
	}
	ordinal, err := strconv.Atoi(digits)
	return name[:dash], ordinal, err == nil
}

// ordinalIn returns the ordinal of a pod whose name is one that the set would give.
func ordinalIn(set *appsv1.StatefulSet, pod *corev1.Pod) (int, bool) {
	stem, ordinal, ok := splitOrdinal(pod.Name)
	return ordinal, ok && stem == set.Name
}

// ordinals is a set, in ascending order. It is quickest to change at either end.
type ordinals []int

func (s *ordinals) add(ordinal int) {
	if i, found := slices.BinarySearch(*s, ordinal); !found {
		*s = slices.Insert(*s, i, ordinal)
	}
}

func (s *ordinals) remove(ordinal int) {
	if i, found := slices.BinarySearch(*s, ordinal); found && i == 0 {
		*s = (*s)[1:]
	} else if found {
		*s = slices.Delete(*s, i, i+1)
	}
}

func (s *ordinals) highest() int { return (*s)[len(*s)-1] }
