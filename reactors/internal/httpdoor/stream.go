package httpdoor

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/fakecluster/fakecluster/internal/engine"
)

// A stream is the body of a watch.
type stream struct {
	format
	ctx     context.Context
	req     *engine.Request
	watch   watch.Interface
	now     func() time.Time
	unread  bytes.Reader
	started bool // an object has been sent
}

func (f format) stream(ctx context.Context, req *engine.Request, w watch.Interface, now func() time.Time) *reply {
	answer := newReply(http.StatusOK, f.mediaType, nil)
	if f.mediaType == runtime.ContentTypeProtobuf {
		answer.header.Set("Content-Type", f.mediaType+";stream=watch")
	}
	answer.stream = &stream{format: f, ctx: ctx, req: req, watch: w, now: now}
	return answer
}

func (s *stream) Read(p []byte) (int, error) {
	if s.unread.Len() > 0 {
		return s.unread.Read(p)
	}
	select {
	case <-s.ctx.Done():
		s.watch.Stop()
		return 0, s.ctx.Err()
	case event, ok := <-s.watch.ResultChan():
		if !ok {
			return 0, io.EOF
		}
		frame, err := s.frame(event)
		if err != nil {
			return 0, err
		}
		s.unread.Reset(frame)
		return s.unread.Read(p)
	}
}

func (s *stream) Close() error {
	s.watch.Stop()
	return nil
}

func (s *stream) frame(event watch.Event) ([]byte, error) {
	obj := s.shape(s.req, engine.Response{Object: event.Object}, s.now())
	if table, ok := obj.(*metav1.Table); ok {
		if event.Type == watch.Bookmark {
			table.Rows = nil
		}
		if s.started { // only the first event has the columns
			table.ColumnDefinitions = nil
		}
		s.started = true
	}
	data, err := s.encode(obj)
	if err != nil {
		return nil, err
	}
	framed := metav1.WatchEvent{Type: string(event.Type), Object: runtime.RawExtension{Raw: data}}
	if s.mediaType != runtime.ContentTypeProtobuf {
		data, err = json.Marshal(framed)
		return append(data, '\n'), err
	}
	data, err = framed.Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...), err
}
