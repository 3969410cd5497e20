// Package fakedoor puts the API server behind client-go's fake clients.
package fakedoor

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	fakediscovery "k8s.io/client-go/discovery/fake"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
	"github.com/fakecluster/fakecluster/reactors/internal/caller"
)

// defaultManager is the field manager that a real client in this program would have.
var defaultManager = sync.OnceValue(func() string { return caller.Manager(rest.DefaultKubernetesUserAgent()) })

type door struct {
	codec
	engine      *engine.Engine
	caller      *caller.Caller
	fake        *clienttesting.Fake
	actor       string
	keepActions bool
	discovered  *kinds.Edition // what the fake's Resources describe
}

// New returns a clientset whose calls are made under the name actor.
func New(e *engine.Engine, c *caller.Caller, actor string, keepActions bool) (*fake.Clientset, error) {
	client := &fake.Clientset{}
	d := open(e, c, &client.Fake, typed, actor, keepActions)
	return client, errors.Join(
		setPrivate(client, "tracker", clienttesting.ObjectTracker(&storeTracker{d})),
		setPrivate(client, "discovery", &fakediscovery.FakeDiscovery{Fake: &client.Fake, FakedServerVersion: apiserver.Version()}))
}

// Attach has a generated, dynamic or metadata fake answered by e's API server, and no longer by its own tracker.
func Attach(e *engine.Engine, c *caller.Caller, client clienttesting.FakeClient, actor string, keepActions bool) error {
	var embedded reflect.Value
	if v := reflect.ValueOf(client); v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct {
		embedded = v.Elem().FieldByName("Fake")
	}
	if !embedded.IsValid() || embedded.Type() != reflect.TypeFor[clienttesting.Fake]() {
		return fmt.Errorf("a %T is not a fake client: it must point to a struct that embeds client-go's testing.Fake", client)
	}
	form := typed
	switch client.(type) {
	case *dynamicfake.FakeDynamicClient:
		form = dynamic
	case *metadatafake.FakeMetadataClient:
		form = metadata
	}
	d := open(e, c, embedded.Addr().Interface().(*clienttesting.Fake), form, actor, keepActions)
	_ = setPrivate(client, "tracker", clienttesting.ObjectTracker(&storeTracker{d})) // one that was written by hand may have none
	return nil
}

func open(e *engine.Engine, c *caller.Caller, f *clienttesting.Fake, form form, actor string, keepActions bool) *door {
	d := &door{codec: codec{e.Kinds, form}, engine: e, caller: c, fake: f, actor: actor, keepActions: keepActions}
	d.discover()
	f.PrependReactor("*", "*", d.react)
	f.PrependWatchReactor("*", d.reactToWatch)
	return d
}

// setPrivate sets a field that a fake offers no way to set.
func setPrivate[T any](client clienttesting.FakeClient, name string, value T) error {
	field := reflect.ValueOf(client).Elem().FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return fmt.Errorf("fakecluster: this version of client-go is not supported: its fake clientset has no field %q of type %s", name, reflect.TypeFor[T]())
	}
	*(*T)(unsafe.Pointer(field.UnsafeAddr())) = value
	return nil
}

// discover brings the fake's discovery up to date with the CRDs.
func (d *door) discover() {
	if edition := d.catalog.Edition(); edition != d.discovered {
		d.fake.Resources, d.discovered = apiserver.Discovery(edition), edition
	}
}

func (d *door) react(action clienttesting.Action) (bool, runtime.Object, error) {
	if answeredByFake(action) {
		d.discover()
		err := d.alive()
		return err != nil, nil, err
	}
	req, resp, err := d.call(action)
	if err != nil {
		return true, nil, err
	}
	obj, err := d.encode(req, resp)
	return true, obj, err
}

func (d *door) reactToWatch(action clienttesting.Action) (bool, watch.Interface, error) {
	_, resp, err := d.call(action)
	return true, resp.Watch, err
}

// alive lets go of the fake's mutex, as call does.
func (d *door) alive() error {
	d.fake.Unlock()
	defer d.fake.Lock()
	d.dropActions()
	return d.caller.Alive()
}

func (d *door) dropActions() {
	if !d.keepActions {
		d.fake.ClearActions()
	}
}

// call starts with the fake's mutex held, as every reactor does, and lets go of it
// meanwhile. Under it, a sleep would stop a bubble's clock as soon as another goroutine
// called the same client, and a hook that did so would hang instead of failing.
func (d *door) call(action clienttesting.Action) (req *engine.Request, resp engine.Response, err error) {
	d.fake.Unlock()
	defer d.fake.Lock()
	d.dropActions()
	if req, err = d.request(action); err != nil {
		return nil, resp, err
	}
	resp, err = d.caller.Call(context.Background(), req)
	return req, resp, err
}
