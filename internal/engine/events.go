package engine

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/ring"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
)

const (
	eventTTL  = time.Hour // kube-apiserver's default
	maxEvents = 200_000   // beyond this, the oldest go early
	maxTopics = 4096      // beyond this, sharing starts afresh
)

// An Event is what a component has to say about an object.
type Event struct {
	Warning         bool
	Reason, Message string
	Container       string // field path of the container that it is about
	Host            string // node of the kubelet that reports it
	Action          string // set by components that use the events.k8s.io API
}

// eventLog keeps events compact until somebody reads or watches them, and
// expires them then, so that they need no timers. Each takes its resourceVersion
// when it is recorded, so reading sooner or later gives the same objects.
type eventLog struct {
	engine  *Engine
	table   *store.Table
	rand    *loop.Rand
	pending ring.Ring[record]
	topics  map[topic]*topic // of late records
	latest  *subject
	stored  ring.Ring[storedEvent]
	names   map[series]store.Key
}

// A series is what repeated events have in common.
type series struct {
	Event
	actor string
	uid   types.UID
}

// A record is an event in few bytes: it shares all but its message with others.
type record struct {
	*topic
	*subject
	message  string
	at       int64
	revision uint64
}

// A topic is what the events about many objects have in common.
type topic struct {
	warning                                     bool
	reason, container, action, actor, namespace string
	resource                                    *kinds.Resource
}

// A subject is a version of an object, as a node sees it. Several events in a row are often about the same.
type subject struct {
	name, version, host string
	uid                 types.UID
}

func (r *record) series() series {
	return series{Event{Warning: r.warning, Reason: r.reason, Message: r.message, Container: r.container, Host: r.host, Action: r.action}, r.actor, r.uid}
}

type storedEvent struct {
	series
	key      store.Key
	at       int64
	revision uint64
}

func newEventLog(e *Engine) *eventLog {
	log := &eventLog{
		engine: e, table: e.Store.Table(kinds.For[*corev1.Event]()), rand: e.Loop.Rand("events"),
		pending: ring.New[record](maxEvents), stored: ring.New[storedEvent](maxEvents), names: map[series]store.Key{},
	}
	log.table.Defer(log.fill)
	return log
}

func (l *eventLog) record(actor string, about kinds.Object, event Event) {
	e, resource := l.engine, kinds.ForObject(about)
	now := e.Loop.Now()
	e.Trace.Append(trace.Entry{
		Cause: trace.Cause{Actor: actor, Verb: trace.Event}, Time: now, Resource: resource,
		Namespace: about.GetNamespace(), Name: about.GetName(), Reason: event.Reason, Message: event.Message,
	})
	l.dropExpired()
	dropped, full := l.pending.Push(record{
		topic:   l.shareTopic(topic{event.Warning, event.Reason, event.Container, event.Action, actor, about.GetNamespace(), resource}),
		subject: l.shareSubject(subject{about.GetName(), about.GetResourceVersion(), event.Host, about.GetUID()}),
		message: event.Message, at: now.UnixNano(), revision: e.Store.NextRevision(),
	})
	if full {
		l.table.Skip(dropped.revision)
	}
	if l.table.Followed() {
		l.fill()
	}
}

func (l *eventLog) shareTopic(t topic) *topic {
	shared := l.topics[t]
	if shared == nil {
		if l.topics == nil || len(l.topics) == maxTopics {
			l.topics = map[topic]*topic{}
		}
		shared = ptr.To(t)
		l.topics[t] = shared
	}
	return shared
}

func (l *eventLog) shareSubject(s subject) *subject {
	if l.latest == nil || *l.latest != s {
		l.latest = ptr.To(s)
	}
	return l.latest
}

func (l *eventLog) expired(at int64) bool {
	return l.engine.Loop.Now().UnixNano()-at >= int64(eventTTL)
}

func (l *eventLog) dropExpired() {
	for l.pending.Len() > 0 && l.expired(l.pending.At(0).at) {
		if l.table.Skip(l.pending.Pop().revision); l.pending.Len() == 0 {
			l.topics = nil
		}
	}
}

func (l *eventLog) fill() {
	l.dropExpired()
	for l.pending.Len() > 0 {
		l.store(l.pending.Pop())
	}
	for l.stored.Len() > 0 && l.expired(l.stored.At(0).at) {
		l.remove(l.stored.Pop(), l.engine.Store.NextRevision)
	}
}

// remove deletes an event, unless it has been written since.
func (l *eventLog) remove(s storedEvent, revision func() uint64) {
	entry := l.table.Entry(s.key)
	if entry != nil && entry.Object.GetResourceVersion() != store.FormatRevision(s.revision) {
		return
	}
	delete(l.names, s.series)
	if entry != nil {
		l.table.Backfill(s.key, nil, revision())
	}
}

func (l *eventLog) store(r record) {
	if l.stored.Len() == maxEvents {
		l.remove(l.stored.Pop(), func() uint64 { return r.revision })
	}
	var event *corev1.Event
	series := r.series()
	if entry := l.table.Entry(l.names[series]); entry != nil {
		event = repeatEvent(entry.Object.(*corev1.Event), time.Unix(0, r.at))
	} else {
		event = l.newEvent(r)
	}
	key := store.KeyOf(event)
	l.names[series] = key
	l.stored.Push(storedEvent{series, key, r.at, r.revision})
	l.table.Backfill(key, event, r.revision)
}

func repeatEvent(old *corev1.Event, at time.Time) *corev1.Event {
	event := *old
	if event.Action == "" {
		event.Count, event.LastTimestamp = old.Count+1, metav1.Unix(at.Unix(), 0)
		return &event
	}
	event.Series = &corev1.EventSeries{Count: 2, LastObservedTime: metav1.NewMicroTime(at)}
	if old.Series != nil {
		event.Series.Count = old.Series.Count + 1
	}
	return &event
}

func (l *eventLog) newEvent(r record) *corev1.Event {
	at := time.Unix(0, r.at)
	second := metav1.Unix(at.Unix(), 0)
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			// Adding the revision keeps the events of one instant apart, and in order.
			Name:      fmt.Sprintf("%s.%016x", r.name, uint64(r.at)+r.revision),
			Namespace: cmp.Or(r.namespace, metav1.NamespaceDefault),
			UID:       types.UID(l.rand.UUID()), CreationTimestamp: second,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: r.resource.GroupVersion().String(), Kind: r.resource.Kind, Namespace: r.namespace,
			Name: r.name, UID: r.uid, ResourceVersion: r.version, FieldPath: r.container,
		},
		Type: corev1.EventTypeNormal, Reason: r.reason, Message: r.message,
		ReportingController: r.actor, ReportingInstance: r.host,
	}
	if r.warning {
		event.Type = corev1.EventTypeWarning
	}
	if r.action != "" {
		event.Action, event.EventTime, event.ReportingInstance = r.action, metav1.NewMicroTime(at), r.actor
		return event
	}
	event.Source = corev1.EventSource{Component: r.actor, Host: r.host}
	event.FirstTimestamp, event.LastTimestamp, event.Count = second, second, 1
	return event
}
