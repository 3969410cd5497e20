package manifest

import (
	"fmt"
	"os"
	"path/filepath"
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
		"```yaml\n" + two + "```":                                    "remove the Markdown fence",
		two + "data: {{ .Values.a }}":                                "helm template",
		"a: b\nc:\u00a0d\ne: f":                                      "no-break spaces",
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

func TestAWrongTypeGivesTheFieldAndItsLine(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: a\n  - name: b\n    "
	for text, want := range map[string]string{
		pod + "env: [{name: A, value: 1}]":                                    "f:8: Pod p: spec.containers[1].env[0].value: expected a string, found 1: put it in quotes",
		pod + "resources:\n      limits: {cpu: 1 core}":                       "f:9: Pod p: spec.containers[1].resources.limits.cpu: quantities must match",
		pod + "args: go":                                                      `f:8: Pod p: spec.containers[1].args: expected a list, found "go"`,
		pod + "ports: {containerPort: 80}":                                    "f:8: Pod p: spec.containers[1].ports: expected a list, found a map",
		pod + "readinessProbe: {tcpSocket: {port: []}}":                       "f:8: Pod p: spec.containers[1].readinessProbe.tcpSocket.port: expected",
		"kind: Pod\nmetadata:\n  name: 7":                                     "f:3: metadata.name: expected a string, found 7",
		"apiVersion: v1\nkind: Secret\ndata:\n  a: b!":                        "f:4: Secret: data.a: illegal base64",
		"kind: A\napiVersion: a.io/v1\nmetadata:\n  labels:\n    a.io/b: yes": "f:5: A: metadata.labels[a.io/b]: expected a string, found true",
		twoJSON + "\n{\"apiVersion\": \"v1\", \"kind\": \"PodList\", \"items\": [\n\t{},\n\t{\"spec\":\n\t{\"priority\": 1.5}}]}": "f:5: Pod: spec.priority: expected a whole number",
		"apiVersion: fakecluster/v2\nkind: Snapshot": "f:1: apiVersion: the snapshot has the format fakecluster/v2",
		"a: b\n# caf\xe9": "f:2: the text is neither UTF-8",
	} {
		require.ErrorContains(t, new(Contents).Read("f", strings.NewReader(text)), want, text)
	}
}

func TestARemovedVersionNamesItsSuccessor(t *testing.T) {
	for removed, successor := range map[string]string{
		"extensions/v1beta1 Deployment": "apps/v1", "extensions/v1beta1 DaemonSet": "apps/v1", "extensions/v1beta1 NetworkPolicy": "networking.k8s.io/v1",
		"apps/v1beta1 StatefulSet": "apps/v1", "apps/v1beta2 ReplicaSet": "apps/v1", "batch/v1beta1 CronJob": "batch/v1", "batch/v2alpha1 CronJob": "batch/v1",
		"autoscaling/v2beta1 HorizontalPodAutoscaler": "autoscaling/v2", "autoscaling/v2beta2 HorizontalPodAutoscaler": "autoscaling/v2",
		"networking.k8s.io/v1beta1 Ingress": "networking.k8s.io/v1", "rbac.authorization.k8s.io/v1beta1 Role": "rbac.authorization.k8s.io/v1",
		"apiextensions.k8s.io/v1beta1 CustomResourceDefinition": "apiextensions.k8s.io/v1", "apiregistration.k8s.io/v1beta1 APIService": "apiregistration.k8s.io/v1",
		"scheduling.k8s.io/v1beta1 PriorityClass": "scheduling.k8s.io/v1", "storage.k8s.io/v1beta1 CSIDriver": "storage.k8s.io/v1",
		"policy/v1beta1 PodSecurityPolicy": "Pod Security Admission", "extensions/v1beta1 PodSecurityPolicy": "Pod Security Admission",
	} {
		version, kind, _ := strings.Cut(removed, " ")
		err := new(Contents).Read("f", strings.NewReader("kind: "+kind+"\napiVersion: "+version))
		require.ErrorContains(t, err, "f:2: apiVersion: "+removed+" is no longer served: use "+successor)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 100 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	nested := func(open, end string, n int) string { return strings.Repeat(open, n) + "1" + strings.Repeat(end, n) }
	for name, tc := range map[string]struct {
		text string
		want error
	}{
		"aliases of aliases": {bomb, errTooAliased},
		"aliases of a text":  {"a: &a " + strings.Repeat("x", 1e5) + "\nb: [" + strings.Repeat("*a,", 1e3) + "]", errTooAliased},
		"JSON":               {nested(`{"a":`, "}", maxDepth+1), errTooDeep},
		"far deeper JSON":    {nested(`{"a":`, "}", 1e5), errTooDeep},
		"braces":             {"a: " + nested("[", "]", 1e5), errTooDeep},
		"blocks":             {nested("- ", "", 1e3), errTooDeep},
		"far deeper blocks":  {nested("- ", "", 1e5), errTooDeep},
	} {
		require.ErrorIs(t, new(Contents).Read("f", strings.NewReader(tc.text)), tc.want, name)
	}
	require.ErrorContains(t, new(Contents).Read("f", strings.NewReader("a: &a [*a]")), "contains itself")
	huge := filepath.Join(t.TempDir(), "huge.yaml")
	require.NoError(t, os.WriteFile(huge, nil, 0o600))
	require.NoError(t, os.Truncate(huge, maxBytes+1))
	require.ErrorIs(t, new(Contents).ReadPath(huge), errTooLarge)
}

func TestAFolderAsPeopleHaveIt(t *testing.T) {
	root := t.TempDir()
	hook := func(name, events string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {helm.sh/hook: %q}}}\n---\n", name, events)
	}
	for path, text := range map[string]string{
		"a.yaml": one, "deep/er/b.json": twoJSON, "hooks.yml": hook("migrate", "pre-install,pre-upgrade") + hook("check", "test"),
		"README.md": "#", ".hidden.yaml": "[", ".git/c.yaml": "[", "values.yaml": "kind: DaemonSet\nreplicas: 3", "kustomization.yaml": "resources: [a.yaml]",
		"chart/Chart.yaml": "apiVersion: v2\nname: c", "chart/templates/a.yaml": "{{ a }}", "overlay/kustomization.yaml": "", "overlay/patch.yaml": two,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	var c Contents
	require.NoError(t, c.ReadPath(root))
	var read, skipped []string
	for _, doc := range c.Documents {
		read = append(read, doc.Object.GetName())
	}
	for _, note := range c.Notes {
		skipped = append(skipped, filepath.Base(note.Object))
	}
	require.Equal(t, []string{"a", "b", "migrate"}, read)
	require.Equal(t, []string{"chart", "Pod check", "kustomization.yaml", "overlay", "values.yaml"}, skipped)
	require.ErrorContains(t, c.ReadPath(filepath.Join(root, "chart")), "helm template")
	require.ErrorContains(t, c.ReadPath(filepath.Join(root, "values.yaml")), "needs both apiVersion and kind")
}
