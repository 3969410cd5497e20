package apiserver

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fakecluster/fakecluster/internal/engine"
	"github.com/fakecluster/fakecluster/internal/store"
	"github.com/fakecluster/fakecluster/internal/trace"
	"github.com/fakecluster/fakecluster/reactors/internal/metrics"
)

// measure answers a get or a list of metrics.k8s.io. Like metrics-server, it gives no versions and no pages.
func (s *Server) measure(req *engine.Request) (resp engine.Response, err error) {
	subjects := metrics.Subjects(s.engine.Store, req.Resource)
	if req.Verb == trace.Get {
		key := store.Key{Namespace: req.Namespace, Name: req.Name}
		if entry := subjects.Entry(key); entry != nil {
			if obj := metrics.Of(s.engine, req.Resource, entry); obj != nil {
				return engine.Response{Object: obj}, nil
			}
		}
		return resp, apierrors.NewNotFound(req.Resource.GroupResource(), req.Name)
	}
	f, err := newFilter(req)
	if err != nil {
		return resp, err
	}
	for _, subject := range store.Sort(subjects.Select(f.Query)) {
		if obj := metrics.Of(s.engine, req.Resource, subjects.Entry(store.KeyOf(subject))); f.matches(obj) {
			resp.Items = append(resp.Items, obj)
		}
	}
	return resp, nil
}
