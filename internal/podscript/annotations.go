// Package podscript holds what the kubelets share with others about scripts: the
// annotations that stand for one, and how one chooses its pods.
package podscript

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

// prefix starts the key of every annotation that scripts a pod.
const prefix = "fakecluster/"

// Never is the time after which something happens that does not.
const Never = time.Duration(math.MaxInt64)

// Annotations are what a pod's annotations say. What they leave out is nil.
type Annotations struct {
	StartsAfter, ReadyAfter, ExitsAfter, StopsAfter *time.Duration
	ExitCode                                        int32
}

// A Mistake is an annotation that makes no sense.
type Mistake struct{ Key, Value, Problem string }

// Parse reads the annotations under prefix, and passes over the mistaken ones, which it lists by key.
func Parse(annotations map[string]string) (a Annotations, mistakes []Mistake) {
	for key, value := range annotations {
		name, ours := strings.CutPrefix(key, prefix)
		if !ours || key == kinds.AsOfAnnotation {
			continue
		}
		problem := a.set(name, value)
		if _, exits := annotations[prefix+"exits-after"]; name == "exit-code" && problem == "" && !exits {
			problem = "needs " + prefix + "exits-after"
		}
		if problem != "" {
			mistakes = append(mistakes, Mistake{key, value, problem})
		}
	}
	slices.SortFunc(mistakes, func(a, b Mistake) int { return strings.Compare(a.Key, b.Key) })
	return a, mistakes
}

func (a *Annotations) set(name, value string) (problem string) {
	switch name {
	case "starts-after":
		a.StartsAfter, problem = parseTime(value)
	case "ready-after":
		a.ReadyAfter, problem = parseTime(value)
	case "exits-after":
		a.ExitsAfter, problem = parseTime(value)
	case "stops-after":
		a.StopsAfter, problem = parseTime(value)
	case "exit-code":
		code, err := strconv.ParseUint(value, 10, 8)
		if err != nil {
			return "must be a number from 0 to 255"
		}
		a.ExitCode = int32(code)
	default:
		return "is unknown: the keys under " + prefix + " are starts-after, ready-after, exits-after, exit-code and stops-after"
	}
	return problem
}

func parseTime(value string) (_ *time.Duration, problem string) {
	d, err := time.ParseDuration(value)
	switch {
	case value == "never":
		d = Never
	case err != nil:
		return nil, `must be a time such as "20s" or "1m30s", or "never"`
	case d < 0:
		return nil, "must not be negative"
	}
	return &d, ""
}
