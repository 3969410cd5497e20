package stress

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/sim"
)

// budgetOf models pods that nothing replaces, of which so many may go. Its state has a bit for each that has.
func budgetOf(spare int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return uint64(0) },
		Step: func(s, pod, code any) (bool, any) {
			gone, bit := s.(uint64), uint64(1)<<pod.(int)
			switch {
			case gone&bit != 0: // terminating, or gone
				return code == http.StatusCreated || code == http.StatusNotFound, gone
			case bits.OnesCount64(gone) == spare:
				return code == http.StatusTooManyRequests, gone
			}
			return code == http.StatusCreated, gone | bit
		},
	}
}

func TestEvictionsUnderOneBudgetAreLinearizable(t *testing.T) {
	const pods, spare = 40, 25
	inEachMode(t, func(t *testing.T, m mode) {
		h, guarded := &history{}, sim.Labeled("app", "guarded")
		m.run(t, func(t *testing.T, c *sim.Cluster) {
			for i := range pods {
				require.NoError(t, c.Add(sim.Pod(fmt.Sprint("p", i), guarded)))
			}
			require.NoError(t, c.Add(sim.Budget("guarded", sim.MinAvailable(pods-spare))))
			require.NoError(t, c.Settle())
			doors := bothDoors(c)
			amidWork(t, c, func(caller int) {
				random := rand.New(rand.NewPCG(c.Seed(), uint64(caller)))
				for range 3 {
					assert.NoError(t, c.Clock().Sleep(t.Context(), time.Duration(random.IntN(4))*10*time.Millisecond))
					record(h, caller, random.IntN(pods), func(pod int) int {
						err := doors[caller%2].CoreV1().Pods("default").EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: named(fmt.Sprint("p", pod))})
						switch {
						case apierrors.IsNotFound(err):
							return http.StatusNotFound
						case apierrors.IsTooManyRequests(err):
							return http.StatusTooManyRequests
						}
						assert.NoError(t, err)
						return http.StatusCreated
					})
				}
			})
			require.NoError(t, c.Settle())
			require.Len(t, c.Pods(guarded), pods-spare)
		}, sim.WithNodes(2))
		require.Equal(t, porcupine.Ok, h.check(budgetOf(spare)))
		accepted := onePerEvictedPod(h)
		require.Equal(t, porcupine.Ok, accepted.check(budgetOf(spare)))
		require.Equal(t, porcupine.Illegal, accepted.check(budgetOf(1)))
	})
}

// onePerEvictedPod keeps one accepted call for each pod. To refute a history, the search
// must try every subset of the overlapping calls that change nothing, such as refusals.
func onePerEvictedPod(h *history) *history {
	kept, seen := &history{}, map[int]bool{}
	for _, call := range h.calls {
		if pod := call.Input.(int); call.Output == http.StatusCreated && !seen[pod] {
			kept.calls, seen[pod] = append(kept.calls, call), true
		}
	}
	return kept
}
