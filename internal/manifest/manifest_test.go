package manifest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

const (
	one     = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: |\n    --- é\n"
	two     = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n"
	oneJSON = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"k":"--- é\n"}}`
	twoJSON = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"b"}}`
)

func TestFormsOfTheSameObjects(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + "---\n" + two)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":             one + "---\n" + two,
		"empty documents":   "---\n# nothing\n---\n" + one + "--- # Source: chart\n\n---\n" + two + "---",
		"end markers":       "%YAML 1.1\n---\n" + one + "...\n" + two,
		"CRLF":              strings.ReplaceAll(one+"---\n"+two, "\n", "\r\n"),
		"joined with marks": "\ufeff" + one + "\ufeff---\n" + two,
		"UTF-16":            utf16,
		"JSON stream":       oneJSON + "\n" + twoJSON,
		"JSON documents":    oneJSON + "\n--- " + twoJSON + " # comment",
		"braces":            one + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}",
		"list":              `{"apiVersion":"v1","kind":"List","items":[` + oneJSON + "," + twoJSON + "]}",
		"typed list":        one + "---\napiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: b}\n",
	} {
		t.Run(name, func(t *testing.T) {
			var c Contents
			require.NoError(t, c.Read("f", strings.NewReader(text)))
			require.Len(t, c.Documents, 2)
			require.Equal(t, map[string]string{"k": "--- é\n"}, c.Documents[0].Object.(*corev1.ConfigMap).Data)
			require.Equal(t, "b", c.Documents[1].Object.GetName())
			require.Empty(t, c.Notes)
		})
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		two + "---\n\n# b\nkind: Pod\n":                              "f:7: the object needs both apiVersion and kind",
		two + "---\na: b\nc: [\n":                                    "f:6: yaml: did not find",
		"just words":                                                 `f:1: expected a Kubernetes object, found "just words"`,
		"apiVersion: apps/v1\nkind: Deploymnet":                      `there is no kind "Deploymnet" in apps/v1`,
		"apiVersion: v1\nkind: Deployment":                           "use apps/v1 Deployment",
		"apiVersion: app/v1\nkind: deployment":                       "use apps/v1 Deployment",
		"apiVersion: policy/v1beta1\nkind: PodDisruptionBudget":      "no longer served: use policy/v1",
		"apiVersion: extensions/v1beta1\nkind: Ingress":              "no longer served: use networking.k8s.io/v1",
		"apiVersion: apps/v1\nkind: Deployment\nspec: {replicas: x}": `f:3: Deployment: spec.replicas: expected a whole number (int32), found "x"`,
		"apiVersion: v1\nkind: List\nitems: [{kind: Pod},\n 3]":      "f:4: expected a Kubernetes object",
		one + two:             `put a line "---" between them`,
		oneJSON + `{"kind": `: "JSON object 2",
	} {
		var c Contents
		require.ErrorContains(t, c.Read("f", strings.NewReader(text)), want, text)
	}
}

func TestWhatIsPassedOverIsNoted(t *testing.T) {
	var c Contents
	require.NoError(t, c.Read("f", strings.NewReader(two+"dat: {}\n---\napiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: w}\n---\n"+two+"data: {a: b, a: c}")))
	require.Len(t, c.Documents, 3)
	require.Equal(t, "AllowList", c.Documents[1].Object.GetObjectKind().GroupVersionKind().Kind)
	require.Equal(t, []Note{
		{"ConfigMap b", "dat", "is an unknown field: it is ignored (f:4)"},
		{"f:10", "", `the last of the repeated keys is used: line 13: key "a" already set in map`},
	}, c.Notes)
}
