package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/sim"
)

var shopDocuments = []string{
	"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n",
	`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tills.example.com}, spec: {group: example.com, scope: Namespaced,
  names: {kind: Till, plural: tills}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}` + "\n",
	"apiVersion: example.com/v1\nkind: Till\nmetadata: {name: front, namespace: shop}\n",
	"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: menu, namespace: shop}\ndata:\n  today: |\n    crêpes\n    ---\n",
	`apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
      - name: web
        image: web:1
        envFrom: [{configMapRef: {name: menu}}]
`,
}

// shopForms returns the same objects, saved in each way.
func shopForms(t testing.TB) map[string]string {
	clean := strings.Join(shopDocuments, "---\n")
	var asJSON []string
	list := "apiVersion: v1\nkind: List\nitems:\n"
	for _, document := range shopDocuments {
		text, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		asJSON, list = append(asJSON, string(text)), list+"- "+strings.ReplaceAll(document, "\n", "\n  ")+"\n"
	}
	inUTF16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		require.NoError(t, err)
		return text
	}
	backward := slices.Clone(shopDocuments)
	slices.Reverse(backward)
	return map[string]string{
		"clean": clean, "list": list, "backward": strings.Join(backward, "---\n"), "twice": clean + "---\n" + clean,
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16LE": inUTF16(unicode.LittleEndian), "UTF-16BE": inUTF16(unicode.BigEndian),
		"empty documents": "---\n---\n" + strings.Join(shopDocuments, "---\n# none\n---\nnull\n---\n") + "---",
		"Helm":            "Pulled: example.com/shop:1\nDigest: sha256:0\n---\n# Source: shop/a.yaml\n" + strings.Join(shopDocuments, "---\n# Source: shop/b.yaml\n"),
		"JSON stream":     strings.Join(asJSON, "\n"),
		"JSON with 2.0":   strings.Replace(strings.Join(asJSON, "\n"), `"replicas":2`, `"replicas":2.0`, 1),
		"JSON array":      "[" + strings.Join(asJSON, ",") + "]",
		"JSON list":       "{\n\t\"apiVersion\": \"v1\", \"kind\": \"List\",\n\t\"items\": [" + strings.Join(asJSON, ",\n\t") + "]}",
		"KYAML":           "---\n{\n  apiVersion: \"v1\",\n  kind: \"List\",\n  items: [" + strings.Join(asJSON, ", ") + ",],\n}\n",
		"cluster-info":    strings.Join(asJSON, "\n==== START logs for container c of pod a/b ====\n---\n{\xff==== END logs for container c of pod a/b ====\n"),
	}
}

func shopOutcome(t *testing.T, load func(*sim.Cluster) error) []any {
	c := stepped(t, sim.WithNodes(2))
	require.NoError(t, load(c))
	require.NoError(t, c.Settle())
	var pods []string
	for _, pod := range c.Pods(sim.Ready) {
		pods = append(pods, pod.GenerateName+" "+pod.Spec.Containers[0].Image)
	}
	require.Len(t, pods, 2)
	return []any{pods, sim.Get[*corev1.ConfigMap](c, "shop/menu").Data, len(c.Trace()), c.Warnings()}
}

func TestEveryFormGivesTheSameCluster(t *testing.T) {
	forms := shopForms(t)
	want := shopOutcome(t, func(c *sim.Cluster) error { return c.Load(strings.NewReader(forms["clean"])) })
	for name, text := range forms {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, want, shopOutcome(t, func(c *sim.Cluster) error { return c.Load(strings.NewReader(text)) }))
		})
	}
	t.Run("a folder and standard input", func(t *testing.T) {
		folder := t.TempDir()
		for i, document := range shopDocuments {
			require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, []string{".txt", ".yaml", ".yml", ".YAML", ".yaml"}[i])), []byte(document), 0o600))
		}
		first, err := os.Open(filepath.Join(folder, "0.txt"))
		require.NoError(t, err)
		defer func(stdin *os.File) { os.Stdin, _ = stdin, first.Close() }(os.Stdin)
		os.Stdin = first
		require.Equal(t, want, shopOutcome(t, func(c *sim.Cluster) error { return c.LoadFiles([]string{folder, "-"}) }))
	})
}

func TestTheAPIsRefusalGivesTheFieldsLine(t *testing.T) {
	bad := strings.Replace(shopDocuments[4], "- name: web", "- ports: []\n        name: Web", 1)
	for text, want := range map[string]string{
		shopDocuments[0] + "---\n" + bad: `manifest:17: Deployment shop/web: Deployment.apps "web" is invalid: spec.template.spec.containers[0].name`,
		"\n" + shopDocuments[3]:          `manifest:4: ConfigMap shop/menu: metadata.namespace: namespaces "shop" not found`,
	} {
		require.ErrorContains(t, stepped(t).Load(strings.NewReader(text)), want)
	}
	c := stepped(t)
	require.Error(t, c.Load(strings.NewReader(bad), sim.AssumeMissing(true)))
	require.NotContains(t, names[*corev1.Namespace](c), "/shop", "what was assumed is undone too")
	require.Empty(t, c.Warnings())
	require.ErrorContains(t, c.Load(strings.NewReader(strings.ReplaceAll(shopDocuments[4], "shop", "A_B")), sim.AssumeMissing(true)), "manifest:3: Deployment A_B/web: metadata.namespace")
}

func TestTheLaterOfTwoVersionsWins(t *testing.T) {
	c := stepped(t)
	require.NoError(t, c.Load(strings.NewReader(shopDocuments[0]+"---\n"+shopDocuments[0]+"  labels: {a: b}")))
	require.Equal(t, "b", sim.Get[*corev1.Namespace](c, "shop").Labels["a"])
	require.Equal(t, "Namespace shop: is given twice: manifest:6 takes the place of manifest:1\n", warningsOf(c))
}

func TestWhatIsAssumedHasEveryKeyAndYields(t *testing.T) {
	const job = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s, namespace: shop}, spec: {schedule: "1 0 * * *", jobTemplate: {spec: {template: {spec: {
  restartPolicy: Never, containers: [{name: c, image: i, env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: %[1]s}}},
  {name: B, valueFrom: {secretKeyRef: {name: extra, key: k, optional: true}}}]}]}}}}}}`
	c := stepped(t, sim.WithNodes(1))
	for _, name := range []string{"first", "second"} {
		require.NoError(t, c.Load(strings.NewReader(fmt.Sprintf(job, name)), sim.AssumeMissing(true)))
	}
	require.NoError(t, c.Advance(5*time.Minute))
	require.Len(t, c.Pods(sim.Succeeded), 2)
	require.Equal(t, "these are missing, and assumed to exist: Namespace shop; Secret shop/login\n", warningsOf(c))

	require.NoError(t, c.Load(strings.NewReader(shopDocuments[0]+"---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, type: example.com/own}")))
	require.Empty(t, sim.Get[*corev1.Secret](c, "shop/login").Annotations)
}

// FuzzLoad looks for input that panics, harms the cluster, or is half loaded.
func FuzzLoad(f *testing.F) {
	for _, text := range shopForms(f) {
		f.Add(text)
	}
	f.Add(`{apiVersion: fakecluster/v1, kind: Snapshot, takenAt: "2025-01-01T00:00:00Z", items: [
{apiVersion: v1, kind: Node, metadata: {name: m, uid: m}, status: {conditions: [{type: Ready, status: Unknown}]}},
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, uid: d}, spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: c, image: i}]}}}},
{apiVersion: v1, kind: Pod, metadata: {name: p, uid: p, labels: {pod-template-hash: h}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: d-h, controller: true}]},
 spec: {nodeName: m, priority: 1, priorityClassName: c, volumes: [{persistentVolumeClaim: {claimName: c}}, {secret: {secretName: s, items: [{key: k}]}}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		c := stepped(t, sim.WithNodes(1))
		before := len(c.Trace())
		if err := c.Load(strings.NewReader(text), sim.AssumeMissing(true)); err != nil {
			require.NotContains(t, err.Error(), "the simulator panicked")
			for _, entry := range c.Trace()[before:] {
				require.Error(t, entry.Err, "only a refusal is left of a failed load: %v", entry)
			}
		}
		require.NoError(t, c.Advance(5*time.Millisecond))
	})
}
