package props

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/trace"
)

// otherUser makes the changes, and is who sim's Add acts as.
const otherUser = "user"

type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

// A version is what the scenario last said of an object.
type version struct {
	object  kinds.Object // nil if it was deleted
	pending bool         // it is yet to be created, once the one before has gone
}

func namespaceOf(obj metav1.Object) string {
	return cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
}

// imported returns a copy of a scenario's object, in its namespace and on its node.
func (p *player) imported(given runtime.Object) (kinds.Object, error) {
	objects, err := p.engine.Kinds.Import(given)
	if err != nil || len(objects) != 1 {
		return nil, cmp.Or(err, errors.New("it must be one object, not a list"))
	}
	obj := objects[0]
	resource, err := p.engine.Kinds.Bind(obj)
	if err != nil {
		return nil, err
	}
	if resource.Namespaced {
		obj.SetNamespace(namespaceOf(obj))
	}
	if pod, ok := obj.(*corev1.Pod); ok && pod.Spec.NodeName == ThisNode {
		pod.Spec.NodeName = p.node
	}
	if node, ok := obj.(*corev1.Node); ok && node.Name == ThisNode {
		node.Name = p.node
	}
	return obj, nil
}

func idOf(obj kinds.Object) objectID {
	return objectID{kinds.ForObject(obj).GroupKind(), obj.GetNamespace(), obj.GetName()}
}

// swapVersion notes what the scenario now says of an object, and returns what it said before.
func (p *player) swapVersion(id objectID, next func(old version, known bool) version) (old version, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.versions == nil {
		p.versions = map[objectID]version{}
		for _, given := range p.scenario.Objects {
			if obj, err := p.imported(given); err == nil {
				p.versions[idOf(obj)] = version{object: obj}
			}
		}
	}
	old, known = p.versions[id]
	p.versions[id] = next(old, known)
	return old, known
}

// change works as kubectl apply and delete do. A refusal is an outcome like any other, and shows in the trace.
func (p *player) change(c Change) {
	obj, err := p.imported(c.Object)
	if err != nil {
		return // the kind is no longer served
	}
	id := idOf(obj)
	old, known := p.swapVersion(id, func(old version, known bool) version {
		if c.Delete {
			return version{}
		}
		return version{object: obj, pending: known && (old.object == nil || old.pending)}
	})
	switch {
	case c.Delete:
		_ = p.request(trace.Delete, obj, nil)
	case known && old.object == nil:
		p.recreate(id, time.Now().Add(5*p.patience))
	case old.pending:
	case known || apierrors.IsAlreadyExists(p.cluster.Add(obj)):
		if patch, err := mergePatch(old.object, obj); err == nil {
			_ = p.request(trace.Patch, obj, patch)
		}
	}
}

// recreate creates the latest version of an object once the one that was deleted has gone.
func (p *player) recreate(id objectID, giveUp time.Time) {
	latest, _ := p.swapVersion(id, func(old version, _ bool) version { return old })
	if !latest.pending {
		return
	}
	if apierrors.IsAlreadyExists(p.cluster.Add(latest.object)) && time.Now().Before(giveUp) {
		p.after(time.Second, func() { p.recreate(id, giveUp) })
		return
	}
	p.swapVersion(id, func(old version, _ bool) version { return version{object: old.object} })
}

// mergePatch leaves alone what others have written to an object. Old may be nil.
func mergePatch(old, next kinds.Object) ([]byte, error) {
	if old == nil {
		fields, err := manifestOf(next)
		if err != nil {
			return nil, err
		}
		return json.Marshal(fields)
	}
	from, errFrom := json.Marshal(old)
	to, errTo := json.Marshal(next)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(from, to)
}

// request deletes or patches an object as another user.
func (st *stage) request(verb trace.Verb, obj kinds.Object, patch []byte) error {
	return st.engine.Do(func() error {
		_, err := st.engine.API.Handle(&engine.Request{
			Cause: trace.Cause{Actor: otherUser, Verb: verb, Manager: otherUser}, Resource: kinds.ForObject(obj), Namespace: obj.GetNamespace(), Name: obj.GetName(),
			PatchType: types.MergePatchType, Patch: patch, Delete: &metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)},
		})
		return err
	})
}
