package rehearsals

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fakecluster/fakecluster/internal/kinds"
)

const namespace = "rehearsal"

// An outcome is how a drain of some nodes ended. It stops at the first that is not drained.
type outcome struct {
	Nodes []verdict `json:"nodes"`
	// Stranded has the workloads, as Kind/name, that had more pods without a node afterwards than before.
	Stranded []string `json:"stranded"`
}

type verdict struct {
	Node string `json:"node"`
	// Verdict is "drained", "refused" at once, or "stuck" until the timeout.
	Verdict string `json:"verdict"`
}

// A realCluster is a disposable control plane with KWOK and no nodes.
type realCluster struct {
	t          *testing.T
	kubeconfig string
}

func (c realCluster) try(input []byte, program string, args ...string) (string, error) {
	cmd := exec.Command(program, append([]string{"--kubeconfig", c.kubeconfig}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	return stdout.String(), nil
}

func kubectl() string { return cmp.Or(os.Getenv("FAKECLUSTER_KUBECTL"), "kubectl") }

func (c realCluster) kubectl(input []byte, args ...string) string {
	out, err := c.try(input, kubectl(), append(args, "-n", namespace)...)
	require.NoError(c.t, err)
	return out
}

func (c realCluster) build(design cluster) {
	c.kubectl(nil, "create", "namespace", namespace)
	c.t.Cleanup(func() { c.kubectl(nil, "delete", "namespace", namespace) })
	c.kubectl(nil, "wait", "--for=create", "serviceaccount/default")
	// Nodes come first, so that pods spread over them.
	for _, nodes := range []bool{true, false} {
		var manifests []byte
		for _, obj := range design.objects {
			obj := obj.DeepCopyObject()
			node, isNode := obj.(*corev1.Node)
			if isNode != nodes {
				continue
			} else if isNode {
				asKubeletWould(node)
			}
			obj.(metav1.Object).SetNamespace("")
			fields, err := kinds.FieldsOf(obj)
			require.NoError(c.t, err)
			data, err := json.Marshal(fields)
			require.NoError(c.t, err)
			manifests = append(manifests, data...)
		}
		c.kubectl(manifests, "create", "-f", "-")
		c.t.Cleanup(func() { c.kubectl(manifests, "delete", "-f", "-", "--ignore-not-found", "--wait=false") })
		c.rest()
	}
}

func asKubeletWould(node *corev1.Node) {
	metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelHostname, node.Name)
	if node.Status.Capacity == nil {
		node.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi"), "pods": resource.MustParse("110")}
	}
	node.Status = corev1.NodeStatus{Capacity: node.Status.Capacity, Allocatable: node.Status.Capacity}
}

// rest waits until no pod or taint has changed for longer than the scheduler's back-off.
func (c realCluster) rest() {
	for last, since := "", time.Now(); time.Since(since) < 11*time.Second; time.Sleep(time.Second) {
		state := c.kubectl(nil, "get", "pods,nodes", "-o", "custom-columns=:.metadata.uid,:.spec.nodeName,:.status.phase,:.spec.taints[*].key")
		if state != last {
			last, since = state, time.Now()
		}
	}
}

// unplaced counts the pods without a node by their workload.
func (c realCluster) unplaced() map[string]int {
	var pods corev1.PodList
	require.NoError(c.t, json.Unmarshal([]byte(c.kubectl(nil, "get", "pods", "-o", "json")), &pods))
	counts := map[string]int{}
	for _, pod := range pods.Items {
		if owner := metav1.GetControllerOf(&pod); pod.Spec.NodeName == "" && owner != nil {
			if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"]); ok {
				owner.Kind, owner.Name = "Deployment", name
			}
			counts[owner.Kind+"/"+owner.Name]++
		}
	}
	return counts
}

func (c realCluster) drain(nodes []string) (out outcome) {
	before := c.unplaced()
	for _, node := range nodes {
		v := verdict{node, "drained"}
		if _, err := c.try(nil, kubectl(), "drain", node, "--ignore-daemonsets", "--timeout=45s"); err != nil {
			if v.Verdict = "stuck"; !strings.Contains(err.Error(), "global timeout reached") {
				require.Regexp(c.t, "cannot delete|more than one PodDisruptionBudget", err.Error())
				v.Verdict = "refused"
			}
		}
		if out.Nodes = append(out.Nodes, v); v.Verdict != "drained" {
			break
		}
	}
	c.rest()
	for workload, n := range c.unplaced() {
		if n > before[workload] {
			out.Stranded = append(out.Stranded, workload)
		}
	}
	slices.Sort(out.Stranded)
	return out
}

// TestRecord builds each cluster for real, takes its snapshot with the command, drains it with kubectl, and keeps both.
func TestRecord(t *testing.T) {
	kubeconfig := os.Getenv("FAKECLUSTER_CONFORMANCE_KUBECONFIG")
	if kubeconfig == "" {
		t.Skip("set FAKECLUSTER_CONFORMANCE_KUBECONFIG to use a real cluster")
	}
	command := os.Getenv("FAKECLUSTER_COMMAND")
	require.NotEmpty(t, command, "set FAKECLUSTER_COMMAND to the path of a built fakecluster")
	for _, design := range append(written(), generated()...) {
		t.Run(design.name, func(t *testing.T) {
			c := realCluster{t, kubeconfig}
			c.build(design)
			snapshot, err := exec.Command(command, "snapshot", "--kubeconfig", kubeconfig).Output()
			require.NoError(t, err)
			result, err := json.MarshalIndent(c.drain(design.drain), "", "  ")
			require.NoError(t, err)

			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, err = packer.Write(snapshot)
			require.NoError(t, cmp.Or(err, packer.Close()))
			require.NoError(t, os.WriteFile(filepath.Join("testdata", design.name+".yaml.gz"), packed.Bytes(), 0o644))
			require.NoError(t, os.WriteFile(filepath.Join("testdata", design.name+".json"), append(result, '\n'), 0o644))
		})
	}
}
