package limits

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

var sweeps = flag.Int("limits.patches", 40, "how many patches TestDrawnPatches sends")

// The fuzzer's instrumentation makes a patch several times as slow, so drawing blindly tries far more fields.
func TestDrawnPatches(t *testing.T) {
	all, kinds := subjects(), []types.PatchType{types.JSONPatchType, types.MergePatchType, types.StrategicMergePatchType, types.ApplyPatchType}
	for seed := range *sweeps {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			route := make([]byte, 2+random.IntN(8))
			for i := range route {
				route[i] = byte(random.IntN(256))
			}
			checkPatch(t, all[random.IntN(len(all))], kinds[seed%len(kinds)], edit{route, []byte(oddValues[random.IntN(len(oddValues))])})
		})
	}
}
