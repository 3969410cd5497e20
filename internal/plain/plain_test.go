package plain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// texts returns every short string of one character of each class, every byte, and strings around the limits of length.
func texts() []string {
	all := []string{""}
	for i := 0; len(all[i]) < 4; i++ {
		for _, c := range "aZ0-_./ " {
			all = append(all, all[i]+string(c))
		}
	}
	for b := range 256 {
		all = append(all, string([]byte{byte(b)}), string([]byte{'a', byte(b), 'a'}))
	}
	for _, long := range []string{strings.Repeat("a", 63), strings.Repeat("a.", 126) + "a"} {
		all = append(all, long, long+"a", "a/"+long, "a/a"+long, long+"/a", long+"a/a")
	}
	return all
}

func TestWhatIsPlainIsValid(t *testing.T) {
	for _, text := range texts() {
		require.Equal(t, len(validation.IsDNS1123Label(text)) == 0, Name(text), "name %q", text)
		require.Equal(t, len(content.IsLabelValue(text)) == 0, Value(text), "value %q", text)
		if len(text) < 64 || Domain(text) { // the library lets one part of a domain be longer than a name
			require.Equal(t, len(validation.IsDNS1123Subdomain(text)) == 0, Domain(text), "domain %q", text)
		}
		if len(text) < 64 || Key(text) {
			require.Equal(t, len(content.IsLabelKey(text)) == 0, Key(text), "key %q", text)
		}
	}
}

func TestSelectorIsTheLibrarys(t *testing.T) {
	exists := []metav1.LabelSelectorRequirement{{Key: "c", Operator: metav1.LabelSelectorOpExists}}
	for _, s := range []*metav1.LabelSelector{
		nil, {}, {MatchLabels: map[string]string{"b": "", "a.io/x": "V_1", "a": "1"}},
		{MatchLabels: map[string]string{"a": "-"}}, {MatchLabels: map[string]string{"-": "a"}},
		{MatchLabels: map[string]string{"a": "1"}, MatchExpressions: exists},
	} {
		want, wantErr := metav1.LabelSelectorAsSelector(s)
		got, err := Selector(s)
		require.Equal(t, wantErr, err)
		require.Equal(t, want, got)
	}
}
