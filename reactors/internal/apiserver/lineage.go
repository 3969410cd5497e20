package apiserver

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fakecluster/fakecluster/internal/store"
)

// A lineage gives fixtures their UIDs. Its zero value is ready.
type lineage struct {
	retired  uint64                 // sums up the UIDs of the fixtures that have gone
	promised map[identity]types.UID // to owners that were named before they came
	needed   int                    // how many promises the last sweep kept
}

type identity struct {
	kind string
	store.Key
}

// uidOf is the same for an owner and its dependents, in whatever order they come. A name that is used again gets a new one.
func (l *lineage) uidOf(id identity) types.UID {
	if uid, ok := l.promised[id]; ok {
		return uid
	}
	sum := sha256.Sum256(fmt.Append(nil, id.kind, "\x00", id.Key, "\x00", l.retired))
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// promise is uidOf for an owner that has yet to come.
func (l *lineage) promise(id identity) types.UID {
	if l.promised == nil {
		l.promised = map[identity]types.UID{}
	}
	l.promised[id] = l.uidOf(id)
	return l.promised[id]
}

// sweep drops the promises that no object relies on, whenever their number has doubled.
func (l *lineage) sweep(s *store.Store) {
	if len(l.promised) > 2*l.needed {
		maps.DeleteFunc(l.promised, func(_ identity, uid types.UID) bool { return !s.HasDependents(uid) })
		l.needed = len(l.promised)
	}
}

// retire goes by the UID, since a count could give a fixture from another cluster the same one again.
func (l *lineage) retire(id identity, uid types.UID) {
	sum := sha256.Sum256([]byte(uid))
	l.retired += binary.BigEndian.Uint64(sum[:])
	delete(l.promised, id)
}
