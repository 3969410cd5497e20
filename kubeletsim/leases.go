package kubeletsim

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/loop"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	// beatPeriod is how often a kubelet renews its lease, reports its node's status and looks for pressure.
	beatPeriod   = 10200 * time.Millisecond
	leaseSeconds = 40
)

// lastBeat returns the latest time that the node's kubelet was heard from.
func (k *kubelets) lastBeat(node *corev1.Node) time.Time {
	if last, silent := k.engine.Heartbeats.Silent(node.Name); silent {
		return last
	}
	now, started := k.engine.Loop.Now(), node.CreationTimestamp.Time
	if m := k.machines[node.Name]; m != nil && !m.started.IsZero() {
		started = m.started
	}
	return now.Add(-max(0, now.Sub(started)) % beatPeriod)
}

func (k *kubelets) nextBeat(node *corev1.Node) time.Time { return k.lastBeat(node).Add(beatPeriod) }

// leases brings the nodes' leases up to date when they are read, and renews them on time only while they are watched.
type leases struct {
	k       *kubelets
	table   *store.Table
	rand    *loop.Rand
	queue   *loop.Queue[string]
	watched bool // or about to be
}

func newLeases(k *kubelets) *leases {
	l := &leases{k: k, table: k.engine.Store.Table(kinds.For[*coordinationv1.Lease]()), rand: k.engine.Loop.Rand("leases")}
	l.queue = loop.NewQueue(k.engine.Loop, "lease renewal", 0, func(string) {
		if l.watched = l.table.Followed(); l.watched {
			l.renewAll()
		}
	})
	l.table.OnDemand(corev1.NamespaceNodeLease, l.renewAll)
	store.View[*coordinationv1.Lease]{Table: l.table}.OnChange(func(old, lease *coordinationv1.Lease, _ *store.Entry) {
		// A caller can keep a node alive in place of its kubelet.
		if lease != nil && lease.Namespace == corev1.NamespaceNodeLease && k.down(lease.Name) && (old == nil || !old.Spec.RenewTime.Equal(lease.Spec.RenewTime)) {
			k.engine.Heartbeats.Stop(lease.Name, k.engine.Loop.Now())
		}
	})
	return l
}

// renewSoon tells any watchers of a kubelet that has started.
func (l *leases) renewSoon() {
	if l.watched {
		l.queue.AddDeadline(corev1.NamespaceNodeLease, l.k.engine.Loop.Now())
	}
}

func (l *leases) renewAll() {
	l.watched = true
	for _, node := range l.k.nodes.List(store.Query{}) {
		if l.k.nodes.Entry(store.KeyOf(node)).Fixture {
			continue
		}
		if l.renew(node); !l.k.down(node.Name) {
			l.queue.AddDeadline(corev1.NamespaceNodeLease, l.k.nextBeat(node))
		}
	}
}

func (l *leases) renew(node *corev1.Node) {
	key, renewed := store.Key{Namespace: corev1.NamespaceNodeLease, Name: node.Name}, ptr.To(metav1.NewMicroTime(l.k.lastBeat(node).Local()))
	lease := coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, CreationTimestamp: node.CreationTimestamp}}
	if entry := l.table.Entry(key); entry == nil {
		lease.UID = types.UID(l.rand.UUID())
	} else if lease = *entry.Object.(*coordinationv1.Lease); entry.Fixture || entry.Writer != "" && l.k.down(node.Name) || lease.Spec.RenewTime != nil && !lease.Spec.RenewTime.Before(renewed) {
		return
	}
	lease.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: ptr.To(node.Name), LeaseDurationSeconds: ptr.To[int32](leaseSeconds), RenewTime: renewed}
	l.table.Backfill(key, &lease, l.k.engine.Store.NextRevision())
}
