// Package fakedoor puts the API server behind client-go's fake clientset.
package fakedoor

import (
	"context"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	fakediscovery "k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/fakecluster/fakecluster/internal/bubble"
	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/reactors/internal/apiserver"
)

type door struct {
	engine      *engine.Engine
	fake        *clienttesting.Fake
	actor       string
	keepActions bool
	limiter     limiter
}

// New returns a clientset whose calls are made under the name actor.
func New(e *engine.Engine, actor string, keepActions bool) (*fake.Clientset, error) {
	client := &fake.Clientset{}
	var tracker clienttesting.ObjectTracker = &storeTracker{engine: e, actor: actor}
	if err := setPrivate(client, "tracker", tracker); err != nil {
		return nil, err
	}
	if err := setPrivate(client, "discovery", &fakediscovery.FakeDiscovery{Fake: &client.Fake, FakedServerVersion: apiserver.Version()}); err != nil {
		return nil, err
	}
	d := &door{engine: e, fake: &client.Fake, actor: actor, keepActions: keepActions}
	client.Resources = apiserver.Discovery()
	client.AddReactor("*", "*", d.react)
	client.AddWatchReactor("*", d.reactToWatch)
	return client, nil
}

// setPrivate sets a field that the clientset offers no way to set.
func setPrivate[T any](client *fake.Clientset, name string, value T) error {
	field := reflect.ValueOf(client).Elem().FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[T]() {
		return fmt.Errorf("fakecluster: this version of client-go is not supported: its fake clientset has no field %q of type %s", name, reflect.TypeFor[T]())
	}
	*(*T)(unsafe.Pointer(field.UnsafeAddr())) = value
	return nil
}

func (d *door) react(action clienttesting.Action) (bool, runtime.Object, error) {
	if answeredByFake(action) {
		return false, nil, nil
	}
	req, resp, err := d.call(action)
	if err != nil {
		return true, nil, err
	}
	obj, err := encode(req, resp)
	return true, obj, err
}

func (d *door) reactToWatch(action clienttesting.Action) (bool, watch.Interface, error) {
	_, resp, err := d.call(action)
	return true, resp.Watch, err
}

// call runs with the fake's mutex held, as every reactor does.
func (d *door) call(action clienttesting.Action) (req *engine.Request, resp engine.Response, err error) {
	if !d.keepActions {
		d.unlocked(d.fake.ClearActions)
	}
	if req, err = decode(d.actor, action); err != nil {
		return nil, resp, err
	}
	key := callOf(req)
	if d.limiter.spinning(key, d.engine.Now()) {
		d.unlocked(func() { d.slow(key) })
	}
	var revision uint64
	err = d.engine.Do(func() (err error) {
		resp, err = d.engine.API.Handle(req)
		revision = d.engine.Store.Revision()
		if err != nil && req.Subresource == "log" {
			d.engine.Warn(engine.Warning{Object: req.Resource.Kind, Message: err.Error()})
		}
		return err
	})
	d.limiter.count(key, d.engine.Now(), revision)
	return req, resp, err
}

// unlocked runs f without the fake's mutex. A sleep under it would stop a
// bubble's clock as soon as another goroutine called the same client.
func (d *door) unlocked(f func()) {
	d.fake.Unlock()
	defer d.fake.Lock()
	f()
}

func (d *door) slow(key call) {
	_ = d.engine.Do(func() error {
		d.engine.Warn(engine.Warning{Object: key.resource.Describe(key.namespace, key.name), Message: fmt.Sprintf(
			"%s repeats %s without letting time pass, which would flood a real server: each repeat now takes %s", d.actor, key, slowDown)})
		return nil
	})
	if err := d.engine.Sleep(context.Background(), slowDown); err != nil && bubble.Inside() {
		time.Sleep(slowDown) // a loop on a closed cluster must not stop the clock either
	}
}
