package replicaset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAMagnitudeHoldsUntilTheNext(t *testing.T) {
	const since = moment(time.Hour)
	for now := moment(0); now < moment(50*365*24*time.Hour); {
		next := since.nextMagnitude(now)
		require.Greater(t, next, now)
		require.Equal(t, since.magnitude(now), since.magnitude(next-1))
		require.Equal(t, since.magnitude(now)+1, since.magnitude(next))
		now = next
	}
}
