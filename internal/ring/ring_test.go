package ring

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRingKeepsTheLatest(t *testing.T) {
	for _, limit := range []int{1, blockSize - 1, blockSize, 3*blockSize + 1} {
		r, model := New[int](limit), []int{}
		for i := range 10 * blockSize {
			dropped, full := r.Push(i)
			require.Equal(t, len(model) == limit, full)
			if model = append(model, i); full {
				require.Equal(t, model[0], dropped)
				model = model[1:]
			}
			require.Equal(t, model, slices.Collect(r.All()))
			if i%7 == 0 {
				require.Equal(t, model[0], r.Pop())
				model = model[1:]
			}
		}
		require.LessOrEqual(t, len(r.blocks), limit/blockSize+2)
	}
}
