package rehearsal

import (
	"cmp"
	"maps"
	"slices"
)

// A Summary is the worst and the median of several runs of one rehearsal. Each figure is ranked by itself.
type Summary struct {
	Runs int `json:"runs"`
	// WorstSeed and MedianSeed rank whole runs: by undrained nodes, then stranded pods, outages, their length, and the total time.
	WorstSeed  uint64 `json:"worstSeed"`
	MedianSeed uint64 `json:"medianSeed"`

	DurationSeconds Spread[float64] `json:"durationSeconds"`
	UndrainedNodes  Spread[int]     `json:"undrainedNodes"`
	StrandedPods    Spread[int]     `json:"strandedPods"`
	Outages         Spread[int]     `json:"outages"`
	// Workloads are by name.
	Workloads []WorkloadSummary `json:"workloads"`
}

// A Spread is one figure over several runs. Of an even number, the median is the worse of the middle two.
type Spread[T int | float64] struct {
	Worst  T `json:"worst"`
	Median T `json:"median"`
}

// A WorkloadSummary is a [Workload] over several runs.
type WorkloadSummary struct {
	Object      string          `json:"object"`
	LowestReady Spread[int]     `json:"lowestReady"`
	DownSeconds Spread[float64] `json:"downSeconds"`
}

// Summarize compares the results of one rehearsal on clusters that differ in their seeds. It ignores nil results.
func Summarize(results ...*Result) Summary {
	results = slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r == nil })
	s := Summary{Runs: len(results), Workloads: []WorkloadSummary{}}
	if len(results) == 0 {
		return s
	}
	slices.SortStableFunc(results, func(a, b *Result) int { return slices.Compare(harm(b), harm(a)) })
	s.WorstSeed, s.MedianSeed = results[0].Seed, results[(len(results)-1)/2].Seed
	s.DurationSeconds = spread(results, 1, func(r *Result) float64 { return r.DurationSeconds })
	s.UndrainedNodes = spread(results, 1, func(r *Result) int { return len(r.Undrained()) })
	s.StrandedPods = spread(results, 1, func(r *Result) int { return len(r.Stranded) })
	s.Outages = spread(results, 1, func(r *Result) int { return len(r.Outages()) })
	byName := map[string][]Workload{}
	for _, r := range results {
		for _, w := range r.Workloads {
			byName[w.Object] = append(byName[w.Object], w)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s.Workloads = append(s.Workloads, WorkloadSummary{
			Object:      name,
			LowestReady: spread(byName[name], -1, func(w Workload) int { return w.LowestReady }),
			DownSeconds: spread(byName[name], 1, func(w Workload) float64 { return w.DownSeconds }),
		})
	}
	return s
}

func harm(r *Result) []float64 {
	outages, down := r.Outages(), 0.0
	for _, w := range outages {
		down += w.DownSeconds
	}
	return []float64{float64(len(r.Undrained())), float64(len(r.Stranded)), float64(len(outages)), down, r.DurationSeconds}
}

// spread ranks a figure of which more is worse or, if worse is -1, less.
func spread[Run any, T int | float64](runs []Run, worse int, figure func(Run) T) Spread[T] {
	values := make([]T, len(runs))
	for i, run := range runs {
		values[i] = figure(run)
	}
	slices.SortFunc(values, func(a, b T) int { return worse * cmp.Compare(b, a) })
	return Spread[T]{Worst: values[0], Median: values[(len(values)-1)/2]}
}
