package endstate

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

func TestWhatDiffers(t *testing.T) {
	names := NewNames()
	names.SetLiving([]kinds.Object{
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}}, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-2"}},
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "p-", Name: "p-bbbbb"}}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "p-", Name: "p-ccccc"}},
	})
	state := func(text string) State {
		var fields kinds.Fields
		require.NoError(t, json.Unmarshal([]byte(text), &fields))
		return State{"X": {names.Flatten(fields, 1)}}
	}
	for _, c := range []struct{ a, b, want string }{
		{`{"at": "on node-1."}`, `{"at": "on node-2."}`, ""},
		{`{"at": "node-1"}`, `{"at": "node-10"}`, `at is "<node>" without faults, "node-10" with them`},
		{`{"members": ["a", "b"]}`, `{"members": ["b", "a"]}`, ""},
		{`{"args": ["a", "b"]}`, `{"args": ["b", "a"]}`, `args[0] is "a" without faults, "b" with them`},
		{`{"taints": [{"key": "a"}, {"key": "b"}]}`, `{"taints": [{"key": "b"}]}`, `taints["a"].key is "a" without faults, not set with them`},
		{`{"p-bbbbb": 1, "p-ccccc": 2}`, `{"p-bbbbb": 2, "p-ccccc": 1}`, ""},
		{`{"p-bbbbb": 1, "p-ccccc": 2}`, `{"p-bbbbb": 2, "p-ccccc": 2}`, "p-*****[0] is 1 without faults, 2 with them"},
	} {
		got := Format(Diff(state(c.a), state(c.b), []string{"X"}))
		require.Contains(t, got, c.want)
		require.Equal(t, c.want == "", got == "", "%s and %s:%s", c.a, c.b, got)
	}
}
