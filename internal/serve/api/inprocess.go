package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
)

// RoundTrip answers a request in this process, with no socket. The caller
// must close the reply's body.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil {
		r = r.Clone(r.Context())
		r.Body = http.NoBody
	}
	if r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/v1/") {
		return s.answerWhole(r), nil
	}
	ctx, cancel := context.WithCancel(r.Context())
	r = r.Clone(ctx)
	reader, writer := io.Pipe()
	w := &pipedReply{PipeWriter: writer, header: http.Header{}, begun: make(chan struct{})}
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer writer.Close()
		defer stop()
		defer w.WriteHeader(http.StatusOK)
		s.ServeHTTP(w, r)
	}()
	<-w.begun
	return &http.Response{StatusCode: w.status, Header: w.sent, Body: pipedBody{reader, cancel}, ContentLength: -1, Request: r}, nil
}

// answerWhole serves an operation on the caller's goroutine. Its reply is one
// value, and a pipe would cost an agent's call three hand-overs.
func (s *Server) answerWhole(r *http.Request) *http.Response {
	w := &wholeReply{header: http.Header{}, status: http.StatusOK}
	s.ServeHTTP(w, r.WithContext(r.Context()))
	return &http.Response{StatusCode: w.status, Header: w.header, Body: io.NopCloser(&w.Buffer), ContentLength: int64(w.Len()), Request: r}
}

type wholeReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *wholeReply) Header() http.Header    { return w.header }
func (w *wholeReply) WriteHeader(status int) { w.status = status }

// Client returns a client that calls s in this process.
func (s *Server) Client(token string) *Client {
	return &Client{URL: "http://localhost", Token: token, Transport: s}
}

type pipedReply struct {
	*io.PipeWriter
	header, sent http.Header
	status       int
	begun        chan struct{}
}

func (w *pipedReply) Header() http.Header { return w.header }
func (w *pipedReply) Flush()              { w.WriteHeader(http.StatusOK) }

func (w *pipedReply) WriteHeader(status int) {
	if w.status == 0 {
		w.status, w.sent = status, w.header.Clone()
		close(w.begun)
	}
}

// Write drops what nobody is left to read: huma panics on a failed write.
func (w *pipedReply) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if _, err := w.PipeWriter.Write(p); !errors.Is(err, io.ErrClosedPipe) && err != nil {
		return 0, err
	}
	return len(p), nil
}

type pipedBody struct {
	*io.PipeReader
	cancel context.CancelFunc
}

func (b pipedBody) Close() error {
	b.cancel()
	return b.PipeReader.Close()
}
