package sim_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakecluster/fakecluster/sim"
)

func TestQuestionsInARowGetTheAnswersThatEachWouldAlone(t *testing.T) {
	s := scene{stepped(t, sim.WithNodes(2)), t}
	s.add(sim.Deployment("web", 4, sim.Requests("cpu", "3")), sim.Budget("web", sim.MaxUnavailable(1)), sim.Deployment("large", 3, sim.Requests("cpu", "5")))
	s.cordon("node-1")
	questions := []func() (sim.Explanation, error){
		func() (sim.Explanation, error) { return s.ExplainDrain("node-1") },
		func() (sim.Explanation, error) { return s.ExplainDrain("node-2") },
	}
	for _, pod := range s.Pods() {
		questions = append(questions, func() (sim.Explanation, error) { return s.Explain("pod/" + pod.Name) })
	}
	ask := func(between func()) (answers []sim.Explanation) {
		for _, question := range questions {
			between()
			answer, err := question()
			s.ok(err)
			answers = append(answers, answer)
		}
		return answers
	}
	require.Equal(t, ask(func() { s.Pods() }), ask(func() {}))
}

func TestAnAnswerSeesAChangeThatWritesNothing(t *testing.T) {
	s := scene{stepped(t, sim.WithNodes(1)), t}
	s.add(sim.Deployment("large", 1, sim.Requests("cpu", "50")))
	root := func() string {
		why, err := s.Explain("deployment/large")
		s.ok(err)
		steps := why.Chains[0].Steps
		return steps[len(steps)-1].Reason
	}
	require.Equal(t, "NodesTooSmall", root())
	s.ok(s.Pause("default-scheduler"))
	require.Equal(t, "ControllerPaused", root())
}
