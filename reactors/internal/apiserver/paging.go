package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"sort"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/kinds"
	"github.com/fakecluster/fakecluster/internal/store"
)

const (
	// tokenLife is the shortest time after which a real server may have compacted a list's snapshot.
	tokenLife = 5 * time.Minute
	// snapshotsKept is how many lists can be paged through at once without each page sorting the whole.
	snapshotsKept = 4
)

// A snapshot is a whole list, at one revision.
type snapshot struct {
	snapshotKey
	items []kinds.Object
}

type snapshotKey struct {
	resource                  *kinds.Resource
	namespace, labels, fields string
	revision                  uint64
}

func keyOf(req *engine.Request, revision uint64) snapshotKey {
	return snapshotKey{req.Resource, req.Namespace, req.List.LabelSelector, req.List.FieldSelector, revision}
}

// A cursor is what a continue token holds.
type cursor struct {
	Revision uint64 `json:"rv"` // zero for the latest, whatever that is by then
	After    string `json:"start"`
	Expires  int64  `json:"expires,omitempty"`
}

func (c cursor) token() string {
	data, _ := json.Marshal(c) // it has only strings and numbers
	return base64.RawURLEncoding.EncodeToString(data)
}

func position(obj kinds.Object) string { return obj.GetNamespace() + "/" + obj.GetName() }

func (s *Server) nextPage(req *engine.Request, f filter) (resp engine.Response, err error) {
	var c cursor
	data, err := base64.RawURLEncoding.DecodeString(req.List.Continue)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	switch table, version := s.table(req), req.List.ResourceVersion; {
	case err != nil:
		return resp, apierrors.NewBadRequest("invalid continue token: continue key is not valid: " + err.Error())
	case c.After == "" || c.Revision > s.engine.Store.Revision():
		return resp, apierrors.NewBadRequest("invalid continue token: continue key is not valid: this server did not give it")
	case version != "" && version != "0":
		return resp, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case c.Revision == 0:
		c.Revision = s.engine.Store.Revision()
	case c.Revision < table.Compacted() || c.Expires < s.engine.Loop.Now().Unix():
		expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
			"You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results. " +
			"Continuing with the provided token results in an inconsistent list - objects that were created, modified, or deleted between the time " +
			"the first chunk was returned and now may show up in the list.")
		expired.ErrStatus.Continue = cursor{After: c.After}.token()
		return resp, expired
	}
	key := keyOf(req, c.Revision)
	if i := slices.IndexFunc(s.snapshots, func(kept *snapshot) bool { return kept.snapshotKey == key }); i >= 0 {
		return s.page(s.snapshots[i], c, req.List.Limit), nil
	}
	return s.page(&snapshot{key, f.at(s.table(req), c.Revision)}, c, req.List.Limit), nil
}

// page returns the items of a list that come after the cursor, and keeps the list while it has more.
func (s *Server) page(list *snapshot, c cursor, limit int64) (resp engine.Response) {
	s.snapshots = slices.DeleteFunc(s.snapshots, func(kept *snapshot) bool { return kept.snapshotKey == list.snapshotKey })
	resp.List.ResourceVersion, resp.Items = store.FormatRevision(c.Revision), list.items
	if c.After != "" {
		resp.Items = list.items[sort.Search(len(list.items), func(i int) bool { return position(list.items[i]) > c.After }):]
	}
	remaining := int64(len(resp.Items)) - limit
	if limit <= 0 || remaining <= 0 {
		return resp
	}
	resp.Items = resp.Items[:limit]
	if c.After = position(resp.Items[limit-1]); c.Expires == 0 {
		c.Expires = s.engine.AfterForCaller(tokenLife).Unix()
	}
	if resp.List.Continue = c.token(); list.labels == "" && list.fields == "" {
		resp.List.RemainingItemCount = ptr.To(remaining)
	}
	s.snapshots = append(slices.Delete(s.snapshots, 0, max(0, len(s.snapshots)+1-snapshotsKept)), list)
	return resp
}
