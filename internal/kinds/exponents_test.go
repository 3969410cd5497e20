package kinds

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestOnlyQuantitiesAreRefusedAHugeExponent(t *testing.T) {
	for value, want := range map[string]error{
		`"1e999999999"`: ErrExponent, `" -.5E-999999999"`: ErrExponent, `1e+999999999`: ErrExponent, `"1e9999"`: nil, `"12345E"`: nil,
	} {
		node := &corev1.Node{}
		_, err := Unmarshal([]byte(`{"metadata":{"name":"5e123456"},"status":{"capacity":{"cpu":`+value+`}}}`), node)
		require.Equal(t, want, err, value)
		require.True(t, err != nil || node.Name == "5e123456")
	}
	data, err := Encode(&corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{"cpu": resource.MustParse("1e999999999")}}})
	require.NoError(t, err)
	require.Equal(t, ErrExponent, Decode(data, &corev1.Node{}))
}
