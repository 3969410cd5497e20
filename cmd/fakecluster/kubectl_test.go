package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const kubectlVariable = "FAKECLUSTER_KUBECTL"

// kubectl runs a real kubectl against a cluster of its own, which has two nodes and shop.yaml.
type kubectl struct {
	served
	t     *testing.T
	home  string
	stdin string
}

func (k kubectl) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(k.t.Context(), time.Minute)
	k.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Getenv(kubectlVariable), strings.Fields(line)...)
	cmd.Env = []string{"KUBECONFIG=" + k.kubeconfig, "HOME=" + k.home}
	cmd.Dir, cmd.Stdin = "testdata/kubectl", strings.NewReader(k.stdin)
	return cmd
}

func (k kubectl) given(stdin string) kubectl {
	k.stdin = stdin
	return k
}

// ok runs a command that must succeed, complain of nothing unasked, and print what the patterns match.
func (k kubectl) ok(line string, patterns ...string) {
	k.t.Helper()
	output, err := k.run(line, patterns)
	require.NoError(k.t, err, line)
	if !strings.Contains(strings.Join(patterns, ""), "Warning") {
		assert.NotRegexp(k.t, `(?m)^([Ww]arning:|[EW]\d{4} )`, output, line)
	}
}

func (k kubectl) fails(line string, patterns ...string) {
	k.t.Helper()
	_, err := k.run(line, patterns)
	require.Error(k.t, err, line)
}

func (k kubectl) run(line string, patterns []string) (string, error) {
	k.t.Helper()
	output, err := k.command(line).CombinedOutput()
	k.t.Logf("$ kubectl %s\n%s", line, output)
	for _, pattern := range patterns {
		assert.Regexp(k.t, "(?m)"+pattern, string(output), line)
	}
	return string(output), err
}

func TestKubectl(t *testing.T) {
	if os.Getenv(kubectlVariable) == "" {
		t.Skipf("set %s to the absolute path of a kubectl", kubectlVariable)
	}
	for name, story := range map[string]func(kubectl){
		"rollout": kubectl.rollout, "server-side": kubectl.serverSide, "custom": kubectl.custom, "read": kubectl.read,
		"watch": kubectl.watch, "drain": kubectl.drain, "delete": kubectl.remove, "webhook": kubectl.webhook,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			s := serve(t, "--speed", "50", "--nodes", "2", "-f", "testdata/kubectl/shop.yaml", "--kubeconfig", filepath.Join(home, "fake"))
			story(kubectl{served: s, t: t, home: home})
		})
	}
}

func (k kubectl) rollout() {
	const image = "get deployment web -o jsonpath={..image}"
	k.ok("apply -f web.yaml", `^deployment.apps/web created$`)
	k.ok("apply -f web.yaml", `^deployment.apps/web unchanged$`)
	k.ok("rollout status deployment/web", `"web" successfully rolled out`)
	web, err := os.ReadFile("testdata/kubectl/web.yaml")
	require.NoError(k.t, err)
	k.given(strings.Replace(string(web), "replicas", "copies", 1)).fails("apply -f -", `unknown field "spec.copies"`)
	k.given(strings.Replace(string(web), "web:1", "web:2", 1)).ok("apply -f -", `^deployment.apps/web configured$`)
	k.ok("rollout status deployment/web", `successfully rolled out`)
	k.ok(image, `^example.com/web:2$`)
	k.ok("rollout history deployment/web", `^1 +<none>\n2 +<none>$`)
	k.ok("rollout undo deployment/web", `^deployment.apps/web rolled back$`)
	k.ok(image, `^example.com/web:1$`)
	k.ok("scale deployment/web --replicas 3", `^deployment.apps/web scaled$`)
	k.ok(`patch deployment web -p {"spec":{"minReadySeconds":1}}`, `web patched$`)
	k.ok(`patch deployment web --type merge -p {"spec":{"minReadySeconds":1}}`, `web patched \(no change\)$`)
	k.fails(`patch deployment web --type json -p [{"op":"replace","path":"/spec/replicas","value":-1}]`, `spec.replicas: Invalid value: -1`)
	k.ok("rollout status deployment/web", `successfully rolled out`)
	k.ok("get deployment web", `^web +3/3 +3 +3 `)
}

func (k kubectl) serverSide() {
	k.ok("apply --server-side -f web.yaml", `^deployment.apps/web serverside-applied$`)
	k.ok("scale deployment/web --replicas 5", `scaled$`)
	k.fails("apply --server-side -f web.yaml", `Apply failed with 1 conflict: conflict with "kubectl" with subresource "scale".*: .spec.replicas`)
	k.ok("apply --server-side --force-conflicts -f web.yaml", `serverside-applied$`)
	k.ok("get deployment web -o yaml --show-managed-fields", `^  replicas: 2$`, `manager: kubectl\n +operation: Apply`)
}

func (k kubectl) custom() {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 3}}"
	k.ok("apply -f crd.yaml", `widgets.example.com created$`)
	k.ok("wait --for condition=Established crd/widgets.example.com", `condition met$`)
	k.given("---\n"+widget).ok("apply -f -", `^widget.example.com/a created$`)
	k.given("---\n"+widget).ok("apply -f -", `^widget.example.com/a unchanged$`)
	k.given("---\n"+strings.Replace(widget, "3", "10", 1)).fails("apply -f -", `spec.size in body should be less than or equal to 9`)
	k.ok("get wd", `^NAME +SIZE\na +3$`)
	k.ok("get widget a -o yaml", `^  colour: red$`)
	k.ok("explain widget.spec.size", `How big it is`)
	k.ok("api-resources", `^widgets +wd +example.com/v1 +true +Widget$`, `^nodes +no +v1 +false +Node$`)
	k.ok("delete -f crd.yaml", `"widgets.example.com" deleted`)
	k.fails("get --raw /apis/example.com/v1/widgets", `NotFound`)
}

func (k kubectl) read() {
	k.ok("wait -n shop --for condition=Available deployment/till", `^deployment.apps/till condition met$`)
	k.ok("get pods -n shop", `^NAME +READY +STATUS +RESTARTS +AGE$`, `^till-\S+ +1/1 +Running +0 +\d\S+$`)
	k.ok("get pods -A -o wide", `^shop +till-\S+ +1/1 +Running +0 +\S+ +[\d.]+ +node-[12] `)
	k.ok("get nodes", `^node-2 +Ready +<none> +\S+ +v1\.34`)
	k.ok("get all -n shop", `^pod/till-`, `^deployment.apps/till +2/2`, `^replicaset.apps/till-`)
	k.ok("get deployment till -n shop -o yaml", `^kind: Deployment$`, `^  readyReplicas: 2$`)
	k.fails("get pod absent", `^Error from server \(NotFound\): pods "absent" not found$`)
	k.ok("describe pod -n shop", `^Status: +Running$`, `^Controlled By: +ReplicaSet/till-`, `Normal +Scheduled .* Successfully assigned shop/till-`)
	k.ok("describe node node-1", `^  Ready +True`, `^  shop +till-`, `^  HolderIdentity: +node-1$`)
	k.ok("top pods -n shop", `^till-\S+ +\d+m +\d+Mi`)
	k.ok("logs -n shop deployment/till")
	k.ok("describe deployment till -n shop", `2 desired \| 2 updated \| 2 total \| 2 available`, `ScalingReplicaSet`)
	k.ok("explain deployment.spec.replicas", `^FIELD: replicas <integer>$`, `Number of desired pods`)
}

func (k kubectl) watch() {
	cmd := k.command("get deployments -n shop -w")
	stdout, err := cmd.StdoutPipe()
	require.NoError(k.t, err)
	require.NoError(k.t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	lines := bufio.NewScanner(stdout)
	require.True(k.t, lines.Scan())
	require.Regexp(k.t, `^NAME +READY`, lines.Text())
	k.ok("scale -n shop deployment/till --replicas 3")
	for !strings.Contains(lines.Text(), " 3/3 ") {
		require.True(k.t, lines.Scan(), "the watch ended early")
	}
}

func (k kubectl) drain() {
	k.ok("rollout status -n shop deployment/till")
	k.ok("cordon node-1", `^node/node-1 cordoned$`)
	k.ok("taint node node-1 repair=yes:NoSchedule", `^node/node-1 tainted$`)
	k.ok("get node node-1", `Ready,SchedulingDisabled`)
	k.ok("create pdb till -n shop --selector app=till --min-available 2", `till created$`)
	k.fails("drain node-1 --timeout 1s", `Cannot evict pod as it would violate the pod's disruption budget`)
	k.ok(`patch pdb till -n shop -p {"spec":{"minAvailable":1}}`)
	k.ok("wait -n shop --for condition=DisruptionAllowed pdb/till")
	k.ok("drain node-1", `^pod/till-\S+ evicted$`, `^node/node-1 drained$`)
	k.ok("rollout status -n shop deployment/till")
	k.ok("get pods -n shop -o jsonpath={..nodeName}", `^node-2 node-2$`)
	k.ok("taint node node-1 repair-", `^node/node-1 untainted$`)
	k.ok("uncordon node-1", `^node/node-1 uncordoned$`)
	k.ok("get node node-1", `^node-1 +Ready `)
}

func (k kubectl) remove() {
	k.ok("run solo --image example.com/solo:1", `^pod/solo created$`)
	k.ok("wait --for condition=Ready pod/solo", `condition met$`)
	k.ok("delete pod solo --wait=false", `^pod "solo" deleted`)
	k.ok("wait --for delete pod/solo")
	k.fails("get pod solo", `NotFound`)
	k.ok("delete namespace shop", `^namespace "shop" deleted`)
	k.fails("get namespace shop", `NotFound`)
	k.ok("get pods,deployments -A", `^No resources found`)
}

func (k kubectl) webhook() {
	k.ok("apply -f webhook.yaml", `^Warning: .*its webhooks are not called`, `/guard created$`)
	exit, stderr := k.stop()
	require.Zero(k.t, exit)
	require.Contains(k.t, stderr, "ValidatingWebhookConfiguration guard")
}
