package stress

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/fakecluster/fakecluster/reactors"
	"github.com/fakecluster/fakecluster/sim"
)

// Eight callers fight over the two ConfigMaps of each namespace. A history is linearizable if that of each
// namespace is, and the search takes time exponential in the number of calls that overlap in one.
const (
	namespaces = callers / 8
	keys       = 2
)

type verb string

const (
	create          verb = "create"
	get             verb = "get"
	list            verb = "list"
	overwrite       verb = "update without a version"
	update          verb = "update"
	patch           verb = "patch"
	deleteByUID     verb = "delete by UID"
	deleteByVersion verb = "delete by version"
)

var verbs = []verb{create, get, list, overwrite, update, patch, deleteByUID, deleteByVersion}

// An object is a ConfigMap. The zero one does not exist.
type object struct {
	uid              types.UID
	version          uint64
	written, patched string
}

type request struct {
	verb           verb
	namespace, key int
	value          string // no other request has it
	seen           object // gives the preconditions
}

// A state is that of a namespace. The version is the highest that an answer has shown.
type state struct {
	objects [keys]object
	version uint64
}

// An answer has a whole state for a list, and else at most the object that was asked about.
type answer struct {
	state
	refusal metav1.StatusReason
}

var configMaps = porcupine.Model{
	Partition: func(calls []porcupine.Operation) [][]porcupine.Operation {
		parts := make([][]porcupine.Operation, namespaces)
		for _, call := range calls {
			n := call.Input.(request).namespace
			parts[n] = append(parts[n], call)
		}
		return parts
	},
	Init: func() any { return state{} },
	Step: func(s, in, out any) (bool, any) { return s.(state).step(in.(request), out.(answer)) },
}

// refusal returns why one server that takes one call at a time would refuse the request, if it would.
func (s state) refusal(in request) metav1.StatusReason {
	switch old := s.objects[in.key]; {
	case in.verb == list:
	case in.verb == create && old.uid != "":
		return metav1.StatusReasonAlreadyExists
	case in.verb != create && old.uid == "":
		return metav1.StatusReasonNotFound
	case (in.verb == update || in.verb == deleteByVersion) && in.seen.version != old.version, in.verb == deleteByUID && in.seen.uid != old.uid:
		return metav1.StatusReasonConflict
	}
	return ""
}

func (s state) step(in request, out answer) (bool, state) {
	if refusal := s.refusal(in); refusal != "" || out.refusal != "" {
		return refusal == out.refusal, s
	}
	old, got := s.objects[in.key], out.objects[in.key]
	want := object{uid: old.uid, version: got.version, written: in.value}
	switch in.verb {
	case get:
		return got == old, s
	case list:
		return out.objects == s.objects && out.version >= s.version, out.state
	case deleteByUID, deleteByVersion:
		s.objects[in.key] = object{}
		return true, s
	case create:
		want.uid = got.uid
	case patch:
		want.written, want.patched = old.written, in.value
	}
	ok := got == want && got.uid != "" && got.version > s.version
	s.objects[in.key], s.version = got, got.version
	return ok, s
}

func versionOf(text string) uint64 {
	version, _ := strconv.ParseUint(text, 10, 64) // zero is no version of any model
	return version
}

func (in request) send(ctx context.Context, client typedcorev1.ConfigMapInterface) (out answer, err error) {
	name, version := strconv.Itoa(in.key), strconv.FormatUint(in.seen.version, 10)
	m := &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"written": in.value}}
	all := &corev1.ConfigMapList{}
	switch in.verb {
	case create:
		m, err = client.Create(ctx, m, metav1.CreateOptions{})
	case get:
		m, err = client.Get(ctx, name, metav1.GetOptions{})
	case list:
		all, err = client.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"})
	case update:
		m.ResourceVersion = version
		fallthrough
	case overwrite:
		m, err = client.Update(ctx, m, metav1.UpdateOptions{})
	case patch:
		m, err = client.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"data":{"patched":%q}}`, in.value), metav1.PatchOptions{})
	case deleteByUID:
		return out, client.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(in.seen.uid)))
	case deleteByVersion:
		return out, client.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(version))
	}
	if err != nil {
		return out, err
	}
	if out.version = versionOf(all.ResourceVersion); in.verb != list {
		all.Items = []corev1.ConfigMap{*m}
	}
	for _, m := range all.Items {
		out.objects[m.Name[0]-'0'] = object{m.UID, versionOf(m.ResourceVersion), m.Data["written"], m.Data["patched"]}
	}
	return out, nil
}

// fight has each caller make so many calls, through either door.
func fight(t *testing.T, c *sim.Cluster, calls int) *history {
	for n := range namespaces {
		require.NoError(t, c.Add(&corev1.Namespace{ObjectMeta: named(fmt.Sprint("n", n))}))
	}
	// Callers that meet a hook wait for the lock in another way than those that do not.
	require.NoError(t, c.Admit(reactors.Validating("yields", func(*reactors.Request[*corev1.ConfigMap]) error { runtime.Gosched(); return nil })))
	h, doors := &history{}, bothDoors(c)
	amidWork(t, c, func(caller int) {
		random, n := rand.New(rand.NewPCG(c.Seed(), uint64(caller))), caller%namespaces
		seen := [keys]object{{uid: "none", version: 1}, {uid: "none", version: 1}}
		for i := range calls {
			key, client := random.IntN(keys), doors[random.IntN(len(doors))].CoreV1().ConfigMaps(fmt.Sprint("n", n))
			in := request{verbs[random.IntN(len(verbs))], n, key, fmt.Sprint(caller, "/", i), seen[key]}
			out := record(h, caller, in, func(in request) answer {
				out, err := in.send(t.Context(), client)
				if out.refusal = apierrors.ReasonForError(err); out.refusal == "" {
					assert.NoError(t, err)
				}
				return out
			})
			for key, obj := range out.objects {
				if obj.uid != "" {
					seen[key] = obj
				}
			}
			if i%4 == 3 { // lets a bubble's clock, and so its controllers, move
				assert.NoError(t, c.Clock().Sleep(t.Context(), 20*time.Millisecond))
			}
		}
	})
	return h
}

func TestCallsThroughBothDoorsAreLinearizable(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		var h *history
		m.run(t, func(t *testing.T, c *sim.Cluster) { h = fight(t, c, 20**scale) }, sim.WithNodes(2))
		require.Equal(t, porcupine.Ok, h.check(configMaps))

		met := map[string]bool{}
		for _, call := range h.calls {
			met[fmt.Sprint(call.Input.(request).verb, ": ", call.Output.(answer).refusal)] = true
		}
		for _, v := range verbs {
			require.Contains(t, met, fmt.Sprint(v, ": "))
		}
		for _, refused := range []string{"create: AlreadyExists", "get: NotFound", "update: Conflict", "delete by UID: Conflict", "delete by version: Conflict"} {
			require.Contains(t, met, refused)
		}
	})
}

func TestADoorThatServesStaleReadsIsNotLinearizable(t *testing.T) {
	for caller, verb := range map[string]string{"fake": "get", "user": "list"} {
		var h *history
		stepped.run(t, func(t *testing.T, c *sim.Cluster) {
			_, err := c.Inject(sim.Calls{Caller: caller, Verbs: []string{verb}}, sim.StaleReads(24*time.Hour))
			require.NoError(t, err)
			h = fight(t, c, 12)
		}, sim.WithNodes(2))
		require.Equal(t, porcupine.Illegal, h.check(configMaps), caller)
	}
}
