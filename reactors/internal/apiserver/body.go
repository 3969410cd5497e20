package apiserver

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
)

// maxStored is etcd's default limit on a write, in bytes.
const maxStored = 1536 << 10

// A write is a create or an update on its way to the store.
type write struct {
	*engine.Request
	obj     kinds.Object
	sent    []byte // encoded, if it came from a caller
	fixture bool   // it replaces one, so it may be invalid and yet be stored
	applied bool   // its managed fields are set already

	oldManagers []metav1.ManagedFieldsEntry // of the object that it was applied to
	charged     []*corev1.ResourceQuota     // with the status that they have once it is stored
}

// body returns the write that a request's object asks for.
func body(req *engine.Request) (*write, error) {
	if !req.Resource.Holds(req.Object) {
		return nil, wrongBody(req, req.Resource.Kind)
	}
	w := &write{Request: req, obj: req.Object.(kinds.Object)}
	if custom, ok := w.obj.(*kinds.Custom); ok && custom.Kind != "" && custom.Kind != req.Resource.Kind {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: req.Resource.Group, Kind: custom.Kind}, custom.Name,
			field.ErrorList{field.Invalid(field.NewPath("kind"), custom.Kind, "must be "+req.Resource.Kind)})
	}
	if w.sent = req.Encoded; w.sent == nil && !req.Simulated {
		if err := w.receive(); err != nil {
			return nil, cannotHandle(req, schema.GroupVersionKind{}, err)
		}
	}
	if len(w.sent) > MaxBody {
		return nil, TooLarge()
	}
	return w, placeInNamespace(req, w.obj)
}

func wrongBody(req *engine.Request, kind string) error {
	if kinds.IsNil(req.Object) {
		return apierrors.NewBadRequest(fmt.Sprintf("the request body must be of type %s, and is nil", kind))
	}
	return apierrors.NewBadRequest(fmt.Sprintf("the request body must be of type %s, not %T", kind, req.Object))
}

// receive does to a caller's object what the wire and the decoder do: it cuts times
// to seconds, makes empty lists nil, prunes, and then acts on the fields that were unread.
func (w *write) receive() error {
	if custom, ok := w.obj.(*kinds.Custom); ok {
		unknown, err := custom.Coerce()
		if err != nil {
			return err
		}
		for _, path := range unknown {
			w.Unread = append(w.Unread, fmt.Errorf("unknown field %q", path))
		}
	}
	return cmp.Or(w.reencode(), checkUnread(w.Request))
}

// checkUnread refuses, warns of or ignores unknown and repeated fields, as the request asks.
func checkUnread(req *engine.Request) error {
	unread := req.Unread
	req.Unread = nil
	switch {
	case len(unread) == 0 || req.Write.FieldValidation == metav1.FieldValidationIgnore:
	case req.Write.FieldValidation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(unread)
	default:
		for _, problem := range unread {
			req.Warnings = append(req.Warnings, problem.Error())
		}
	}
	return nil
}

// reencode keeps the encoding of the object, which the object is then decoded from again.
func (w *write) reencode() (err error) {
	obj := w.obj
	if revision, ok := obj.(*appsv1.ControllerRevision); ok && revision.Data.Raw == nil && revision.Data.Object != nil {
		if revision.Data.Raw, err = revision.Data.MarshalJSON(); err != nil {
			return err
		}
	}
	if w.sent, err = kinds.Encode(obj); err != nil {
		return err
	}
	w.obj = kinds.ForObject(obj).New()
	return kinds.Decode(w.sent, w.obj)
}

func placeInNamespace(req *engine.Request, obj metav1.Object) error {
	if req.Resource.Namespaced && obj.GetNamespace() != "" && obj.GetNamespace() != req.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(req.Namespace)
	return nil
}

func checkName(req *engine.Request, obj metav1.Object) error {
	switch name := obj.GetName(); name {
	case req.Name:
		return nil
	case "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", req.Name))
	default:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, req.Name))
	}
}

// put stores the write's object in the place of old, which is nil for a create.
func (s *Server) put(w *write, old kinds.Object) error {
	if len(w.sent) > maxStored {
		return unclassified("etcdserver: request is too large")
	}
	if err := s.define(w.obj); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	s.ownership.Stored(w.Request, s.table(w.Request).Put(w.obj, w.Cause), old, w.sent)
	s.putQuotas(w)
	return nil
}
