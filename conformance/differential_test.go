package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/fakecluster/fakecluster/internal/seeded"
	"github.com/fakecluster/fakecluster/sim"
	"github.com/fakecluster/fakecluster/sim/crdvalidation"
)

const differentialCRD = "testdata/differential-crd.yaml"

// listedDepartures are cut from both transcripts. docs/fidelity.md has each of them.
var listedDepartures = []*regexp.Regexp{
	// The real server follows these refusals with a diff, or quotes an internal type.
	regexp.MustCompile(`(?s)(pod updates may not change fields other than [^\n]*|spec is immutable after creation[^\n]*)\n.*`),
	regexp.MustCompile(`(spec.template: Invalid value: )\{.*\}`),
	// Which of the faults of an applied object are named follows the order of a map.
	regexp.MustCompile(`(?s)(failed to create typed patch object \([^)]*\)): .*`),
	// It quotes the patched object, where the simulator quotes the patch.
	regexp.MustCompile(`(?s)(patch: Invalid value: ).*`),
}

// TestDifferential sends random sequences of calls to a real API server and to both doors of a simulated one.
func TestDifferential(t *testing.T) {
	reference := realCluster(t)
	_, err := reference.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(t.Context(), "default", getOpts)
	require.True(t, apierrors.IsNotFound(err), "this takes a cluster with no controllers, whose writes would race with the calls")
	s := &session{cluster: reference, t: t, ctx: t.Context()}
	crd := must(yaml.YAMLToJSON(must(os.ReadFile(differentialCRD))))
	must(s.dynamicClient(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")).patch(headOf(crd).Name, types.ApplyPatchType, crd, "", metav1.PatchOptions{FieldManager: "m"}))
	s.await("the CRD", func() bool {
		return errOf(s.dynamic.Resource(widgets("differential", "v1")).List(s.ctx, listOpts)) == nil
	})

	generator, prefix, runs, calls := sequences(palettes()), freshNamespace(), 0, 0
	latest := logLatest(t)
	rapid.Check(t, func(rt *rapid.T) {
		q := generator.Draw(rt, "sequence")
		runs, calls = runs+1, calls+len(q.calls)
		ns := prefix + "x" + strconv.Itoa(runs)
		compareDoors(rt, t, q, ns, q.play(t, reference, ns), latest)
	})
	t.Logf("%d sequences, %d calls", runs, calls)
}

// TestTheDoorsAgree is the part of that which needs no real cluster.
func TestTheDoorsAgree(t *testing.T) {
	generator, latest := sequences(palettes()), logLatest(t)
	rapid.Check(t, func(rt *rapid.T) { compareDoors(rt, t, generator.Draw(rt, "sequence"), replayNamespace, nil, latest) })
}

// logLatest logs the latest difference at the end. rapid would log only one that it can repeat.
func logLatest(t *testing.T) *string {
	var latest string
	t.Cleanup(func() { t.Log(latest) })
	return &latest
}

func TestMain(m *testing.M) { seeded.Main(m) }

// compareDoors compares with want or, if that is nil, with what the HTTP door answers.
func compareDoors(rt *rapid.T, t *testing.T, q sequence, ns string, want []string, latest *string) {
	for _, door := range slices.Backward(doors) {
		c := must(sim.New(sim.WithAPIOnly(), sim.WithCRDValidation(crdvalidation.Upstream())))
		check(c.LoadFiles([]string{differentialCRD}))
		got := q.play(t, door.open(c), ns)
		c.Close()
		if want == nil {
			want = got
		}
		if diff := cmp.Diff(door.carries(want), got, wholeLines); diff != "" {
			*latest = fmt.Sprintf("%#v\nthrough the %s door (-want +got):\n%s", q, door.name, diff)
			rt.Fatal("the answers differ")
		}
	}
}

type sequenceRun struct {
	scriptRun
	resource dynamic.ResourceInterface
	answers  map[string][]json.RawMessage // each that showed a change, by name
}

// play returns the transcript of the calls, and then of what a watch saw of them.
func (q sequence) play(t *testing.T, c cluster, ns string) []string {
	s := &session{cluster: c, t: t, ctx: context.Background(), ns: ns}
	must(c.client.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: named(ns)}, createOpts))
	must(c.client.CoreV1().ServiceAccounts(ns).Create(s.ctx, &corev1.ServiceAccount{ObjectMeta: named("default")}, createOpts))
	head := headOf(q.kind.Object)
	gvr, _ := meta.UnsafeGuessKindToResource(head.GroupVersionKind())
	r := &sequenceRun{scriptRun: scriptRun{session: s, client: s.objectClient(head.GroupVersionKind(), false)}, resource: c.dynamic.Resource(gvr).Namespace(ns), answers: map[string][]json.RawMessage{}}
	start := must(r.resource.List(s.ctx, listOpts)).GetResourceVersion()
	s.warnings.take()
	for _, call := range q.calls {
		r.object, r.target = edited(q.kind.Object, edits{"metadata.name": must(json.Marshal(call.Target))}), call.Target
		r.make(call)
	}
	r.finish(q.kind.Object, start)
	for i, line := range s.lines {
		for _, departure := range listedDepartures {
			line = departure.ReplaceAllString(line, "$1")
		}
		s.lines[i] = s.normalise(line)
	}
	return strings.Split(strings.Join(s.lines, "\n"), "\n")
}

func (r *sequenceRun) make(call randomCall) {
	var answer json.RawMessage
	var err error
	switch past := r.answers[r.target]; {
	case call.List != nil && call.Delete != nil:
		err = r.resource.DeleteCollection(r.ctx, *call.Delete, *call.List)
	case call.List != nil:
		for _, item := range must(r.resource.List(r.ctx, *call.List)).Items {
			r.notef("listed %s", item.GetName())
		}
	case r.isListedDeparture(call):
		return
	case call.Stale && len(past) > 1:
		answer, err = r.client.update(edited(past[len(past)-2], call.Update), "", metav1.PatchOptions{FieldManager: call.Manager})
	case call.Update != nil && errOf(r.client.get(r.target)) != nil:
		answer, err = r.client.update(edited(r.object, call.Update), call.Subresource, metav1.PatchOptions{FieldManager: call.Manager})
	default:
		answer, _, err = r.call(call.step)
	}
	r.outcome(call.Name, err, false)
	if answer == nil || call.Subresource == "scale" {
		return
	}
	show(r.session, "  answer", answer)
	if call.Owners {
		r.lines = append(r.lines, owners(headOf(answer).ManagedFields)...)
	}
	if past := r.answers[r.target]; !call.DryRun && (len(past) == 0 || visible(answer) != visible(past[len(past)-1])) {
		r.answers[r.target] = append(past, edited(answer, edits{"metadata.managedFields": null})) // only a real server's always has them
	}
}

var emptiesData = regexp.MustCompile(`"data(\.a":null|":\{\}|":\{"a":null\})`)

// isListedDeparture is true of the calls that docs/fidelity.md says are answered otherwise.
func (r *sequenceRun) isListedDeparture(call randomCall) bool {
	if call.Subresource == "" && !emptiesData.MatchString(call.Name) {
		return false
	}
	current, err := r.client.get(r.target)
	if call.Subresource == "" { // the real server would tell empty data from none
		return string(valueAt(current, "immutable")) == "true" && string(valueAt(current, "data")) == "null"
	}
	if call.Subresource == "status" { // the real server would make a Service with no address, or drop a Widget's managed fields
		return err != nil && call.Patch == nil && headOf(r.object).Kind == "Service" || call.Apply == nil && strings.Contains(call.Name, `"big"`)
	}
	// It would split the managed fields of whoever owns the replicas.
	wanted := string(valueAt(call.Patch, "spec.replicas"))
	return err == nil && (wanted == string(valueAt(current, "spec.replicas")) || wanted == string(valueAt(current, "spec.size")))
}

// isListedRewrite is true of a write that changes nothing, which docs/fidelity.md says a real
// server may store: of a custom object, or of an applied one whose managers change places.
func isListedRewrite(before, now json.RawMessage) bool {
	managers := func(object json.RawMessage) string { return strings.Join(owners(headOf(object).ManagedFields), "\n") }
	return visible(before) == visible(now) &&
		(headOf(now).Kind == "Widget" || strings.Contains(managers(now), " Apply ") && managers(before) == managers(now))
}

// visible returns what a version of an object says, apart from the server's bookkeeping.
func visible(object json.RawMessage) string {
	return string(edited(object, edits{"metadata.managedFields": null, "metadata.resourceVersion": null}))
}

// finish notes the events since a version, and removes the objects.
func (r *sequenceRun) finish(object json.RawMessage, start string) {
	must(r.client.create(edited(object, edits{"metadata.name": []byte(`"last"`)}), patchOpts))
	w := must(r.resource.Watch(r.ctx, metav1.ListOptions{ResourceVersion: start}))
	defer w.Stop()
	seen := map[string]json.RawMessage{}
	for event := range w.ResultChan() {
		obj := must(meta.Accessor(event.Object))
		if obj.GetName() == "last" {
			break
		}
		before, now := seen[obj.GetName()], must(json.Marshal(event.Object))
		if seen[obj.GetName()] = now; event.Type == watch.Modified && isListedRewrite(before, now) {
			continue
		}
		r.notef("%s %s generation %d, deleted %t, finalizers %v", event.Type, obj.GetName(), obj.GetGeneration(), obj.GetDeletionTimestamp() != nil, obj.GetFinalizers())
	}
	for _, name := range []string{"a", "b", "last"} { // a Service's ports are the whole cluster's
		_ = r.client.delete(name, *metav1.NewDeleteOptions(0))
		_, _ = r.client.patch(name, types.MergePatchType, release, "", patchOpts)
	}
}

// listKinds are what the dynamic fake must be told of before it can list.
var listKinds = sync.OnceValue(func() map[schema.GroupVersionResource]string {
	listed := map[schema.GroupVersionResource]string{widgets(replayNamespace, "v1"): "WidgetList"}
	for _, p := range palettes() {
		head := headOf(p.Object)
		gvr, _ := meta.UnsafeGuessKindToResource(head.GroupVersionKind())
		listed[gvr] = head.Kind + "List"
	}
	return listed
})
