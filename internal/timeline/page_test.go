package timeline_test

import (
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/timeline"
	"github.com/fakecluster/fakecluster/sim"
)

func dataOf(t *testing.T, page string) (d timeline.Document) {
	t.Helper()
	check(t, json.Unmarshal([]byte(between(t, page, `type="application/json">`, "</script>")), &d))
	return d
}

// story gives the states of a node or pod, each with its node if it has one.
func story(d timeline.Document, h timeline.History) string {
	var steps []string
	for _, step := range h.Steps {
		steps = append(steps, strings.TrimSpace(d.Texts[step[1]]+" "+d.Texts[step[2]]))
	}
	if h.Gone != nil {
		steps = append(steps, "gone")
	}
	return strings.Join(slices.Compact(steps), " → ")
}

func availability(budget timeline.History) (steps []string) {
	for _, step := range budget.Steps {
		steps = append(steps, fmt.Sprintf("%d/%d", step[1], step[2]))
	}
	return steps
}

func TestARollingDrainIsRecorded(t *testing.T) {
	d := dataOf(t, rollingDrain(t))
	require.Len(t, d.Nodes, 3)
	var returned int64
	for _, node := range d.Nodes {
		require.Equal(t, "Ready → Ready, cordoned → Ready", story(d, node))
		require.GreaterOrEqual(t, node.Steps[1][0], returned, "one node at a time")
		returned = node.Steps[2][0]
	}
	evicted := map[string]int{}
	for _, pod := range d.Pods {
		require.Regexp(t, `^(Pending → Pending node-\d → (Unready node-\d → )?)?Ready node-\d( → Terminating node-\d → gone)?$`, story(d, pod))
		if pod.Gone == nil {
			require.Empty(t, pod.Marks)
			continue
		}
		last, terminating := pod.Marks[len(pod.Marks)-1], pod.Steps[len(pod.Steps)-1][0]
		require.Equal(t, [5]int64{terminating, terminating, 1, last[3], 0}, last)
		evicted[d.Texts[pod.Workload]]++
	}
	require.Equal(t, map[string]int{"deployment/web": 8, "deployment/worker": 4}, evicted)
	require.Equal(t, append(slices.Repeat([]string{"6/5", "5/5"}, 8), "6/5"), availability(d.Budgets[0]))
}

func TestAStuckDrainIsRecorded(t *testing.T) {
	d := dataOf(t, stuckDrain(t))
	require.Equal(t, (3 * time.Minute).Microseconds(), d.End)
	require.Equal(t, []string{"6/5", "5/5"}, availability(d.Budgets[0]))
	var stuck, stranded int
	for _, pod := range d.Pods {
		if story(d, pod) == "Pending" {
			stranded++
			require.Contains(t, d.Texts[pod.Steps[len(pod.Steps)-1][3]], "2 Insufficient cpu")
		}
		if pod.Gone == nil && len(pod.Marks) > 0 {
			stuck++
			run := pod.Marks[len(pod.Marks)-1]
			require.Greater(t, run[2], int64(30), "equal refusals are one mark")
			require.Greater(t, run[1], (170 * time.Second).Microseconds())
			require.Contains(t, d.Texts[run[4]], "needs 5 healthy pods and has 5")
		}
	}
	require.Equal(t, []int{1, 2}, []int{stuck, stranded})
}

func TestABudgetFollowsLabelsAndSelectors(t *testing.T) {
	c := newCluster(t, sim.WithNodes(3))
	check(t, c.Add(sim.Pod("a", sim.Labeled("app", "web")), sim.Pod("b", sim.Labeled("app", "web")), sim.Budget("web", sim.MinAvailable(1))), c.Settle())
	recording := c.Record()
	budgets := c.Client().PolicyV1().PodDisruptionBudgets("default")
	_, err := c.Client().CoreV1().Pods("default").Patch(t.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"app":"x"}}}`), metav1.PatchOptions{})
	check(t, err)
	for _, selector := range []string{`null`, `{}`} {
		_, err = budgets.Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"selector":`+selector+`}}`), metav1.PatchOptions{})
		check(t, err)
	}
	check(t, budgets.Delete(t.Context(), "web", metav1.DeleteOptions{}))
	budget := dataOf(t, pageOf(t, recording, "")).Budgets[0]
	require.Equal(t, []string{"2/1", "1/1", "0/1", "2/1"}, availability(budget))
	require.NotNil(t, budget.Gone)
}

func TestUnusualEvictions(t *testing.T) {
	c := newCluster(t, sim.WithNodes(1))
	check(t, c.Add(sim.Pod("dry"), sim.Pod("huge", sim.Requests(corev1.ResourceCPU, "999"))), c.Settle())
	recording := c.Record()
	check(t, evict(t, c, "me", "dry", &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}), evict(t, c, "me", "huge", nil))
	require.Error(t, evict(t, c, "me", "absent", nil))
	d := dataOf(t, pageOf(t, recording, ""))
	require.Empty(t, d.Pods[0].Marks, "a dry run evicts nothing")
	require.Len(t, d.Pods[1].Marks, 1, "a pod without a node goes at once, but was evicted")
	require.Equal(t, 1, d.Strays)
}

func TestTextStaysText(t *testing.T) {
	page, plain := hostileNames(t), emptyCluster(t)
	require.Equal(t, strings.Count(plain, "<"), strings.Count(page, "<"))
	require.NotContains(t, between(t, page, `type="application/json">`, "</script>"), "\u2028")
	require.Equal(t, hostile, html.UnescapeString(between(t, page, "<title>", "</title>")))
	d := dataOf(t, page)
	require.Equal(t, []string{hostile, hostile, hostile}, []string{d.Nodes[0].Name, d.Pods[0].Name, d.Budgets[0].Name})
	require.Subset(t, d.Texts, []string{hostile, "job/" + hostile, "Odd: " + hostile})
	require.Contains(t, d.Texts[d.Pods[0].Marks[0][4]], hostile)
}

func TestThePageNeedsNothingElse(t *testing.T) {
	page := emptyCluster(t)
	require.Contains(t, page, "default-src 'none'")
	require.NotRegexp(t, `https?:|\b(src|href)=|url\(|@import|innerHTML`, page)
}

func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	for _, scene := range []func(*testing.T) string{rollingDrain, outage} {
		first := scene(t)
		require.Equal(t, first, scene(t))
	}
}
