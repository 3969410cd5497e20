package httpdoor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fakecluster/fakecluster/internal/engine"
)

func readLogOptions(query url.Values) (*corev1.PodLogOptions, error) {
	opts := &corev1.PodLogOptions{Container: query.Get("container")}
	return opts, errors.Join(
		parameter(query, "follow", &opts.Follow, runtime.Convert_Slice_string_To_bool),
		parameter(query, "previous", &opts.Previous, runtime.Convert_Slice_string_To_bool),
		parameter(query, "timestamps", &opts.Timestamps, runtime.Convert_Slice_string_To_bool),
		parameter(query, "sinceTime", &opts.SinceTime, metav1.Convert_Slice_string_To_Pointer_v1_Time),
		parameter(query, "sinceSeconds", &opts.SinceSeconds, runtime.Convert_Slice_string_To_Pointer_int64),
		parameter(query, "tailLines", &opts.TailLines, runtime.Convert_Slice_string_To_Pointer_int64),
		parameter(query, "limitBytes", &opts.LimitBytes, runtime.Convert_Slice_string_To_Pointer_int64),
		parameter(query, "stream", &opts.Stream, func(in *[]string, out **string, _ conversion.Scope) error {
			*out = &(*in)[0]
			return nil
		}),
	)
}

func parameter[T any](query url.Values, name string, into *T, convert func(*[]string, *T, conversion.Scope) error) error {
	if values := query[name]; len(values) > 0 {
		return convert(&values, into, nil)
	}
	return nil
}

// A logStream is the body of a container's log.
type logStream struct {
	ctx    context.Context
	cancel context.CancelFunc
	engine *engine.Engine
	log    engine.Log
	unread bytes.Reader
	more   <-chan struct{}
}

func (d *Door) logReply(ctx context.Context, log engine.Log) *reply {
	if log == nil {
		return &reply{code: http.StatusNoContent, header: http.Header{}}
	}
	now := make(chan struct{})
	close(now)
	s := &logStream{engine: d.engine, log: log, more: now}
	s.ctx, s.cancel = context.WithCancel(ctx)
	answer := newReply(http.StatusOK, "text/plain", nil)
	answer.stream = s
	return answer
}

func (s *logStream) Read(p []byte) (int, error) {
	for s.unread.Len() == 0 {
		if s.more == nil {
			return 0, io.EOF
		}
		select {
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		case <-s.more:
		}
		var data []byte
		if err := s.engine.Do(func() error { data, s.more = s.log(); return nil }); err != nil {
			return 0, err
		}
		s.unread.Reset(data)
	}
	return s.unread.Read(p)
}

func (s *logStream) Close() error {
	s.cancel()
	return nil
}
