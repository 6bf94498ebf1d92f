// Package trace sends OpenTelemetry spans to a collector, as OTLP's JSON over HTTP.
// The official exporter would link gRPC into a binary that every hook starts, for this one message.
package trace

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/witan/witan/internal/lazy"
)

// A Span is one request to the peer. Its methods do nothing on nil, which is the span while tracing is off.
type Span struct {
	TraceID    string      `json:"traceId"`
	SpanID     string      `json:"spanId"`
	Parent     string      `json:"parentSpanId,omitempty"`
	Name       string      `json:"name"`
	Kind       int         `json:"kind"`
	Start      int64       `json:"startTimeUnixNano,string"`
	End        int64       `json:"endTimeUnixNano,string"`
	Attributes []attribute `json:"attributes"`
	Status     struct {
		Code int `json:"code"`
	} `json:"status"`
}

type attribute struct {
	Key   string `json:"key"`
	Value struct {
		String string `json:"stringValue"`
	} `json:"value"`
}

// OTLP's numbers for them.
const (
	kindServer  = 2
	statusError = 2
)

func attributeOf(key, value string) attribute {
	a := attribute{Key: key}
	a.Value.String = value
	return a
}

// Set adds an attribute. Its value must be the peer's own word or the owner's, and never content.
func (s *Span) Set(key, value string) {
	if s != nil && value != "" {
		s.Attributes = append(s.Attributes, attributeOf(key, value))
	}
}

type spanKey struct{}

// Of returns the span of the request that ctx belongs to.
func Of(ctx context.Context) *Span {
	s, _ := ctx.Value(spanKey{}).(*Span)
	return s
}

// An Exporter sends spans in batches. No request waits for it: what it cannot send is dropped.
type Exporter struct {
	url   func() string
	spans chan *Span
}

// NewExporter returns one for the collector at url, which is empty while tracing is off.
func NewExporter(url func() string) *Exporter { return &Exporter{url, make(chan *Span, maxQueued)} }

var traceParent = lazy.Regexp(`^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$`)

// Start begins a span, within the caller's trace if its traceparent header names one. It follows the caller in not sampling.
func (e *Exporter) Start(ctx context.Context, name, parent string) (context.Context, *Span) {
	if e.url() == "" {
		return ctx, nil
	}
	s := &Span{TraceID: randomID(16), SpanID: randomID(8), Name: name, Kind: kindServer, Start: time.Now().UnixNano()}
	if m := traceParent.FindStringSubmatch(parent); m != nil {
		if flags, _ := hex.DecodeString(m[3]); flags[0]&1 == 0 {
			return ctx, nil
		}
		s.TraceID, s.Parent = m[1], m[2]
	}
	return context.WithValue(ctx, spanKey{}, s), s
}

func randomID(size int) string {
	id := make([]byte, size)
	rand.Read(id)
	return hex.EncodeToString(id)
}

// End queues a span, which must not be used again.
func (e *Exporter) End(s *Span, failed bool) {
	if s == nil {
		return
	}
	if s.End = time.Now().UnixNano(); failed {
		s.Status.Code = statusError
	}
	select {
	case e.spans <- s:
	default:
	}
}

// Run sends what is queued until ctx ends, and once more then. It reports the first failure of each outage.
func (e *Exporter) Run(ctx context.Context, report func(error)) {
	for working := true; ctx.Err() == nil; {
		var batch []*Span
		select {
		case s := <-e.spans:
			batch = append(batch, s)
		case <-ctx.Done():
		}
		select {
		case <-time.After(batchGap):
		case <-ctx.Done():
		}
		for range len(e.spans) {
			batch = append(batch, <-e.spans)
		}
		err := e.send(context.WithoutCancel(ctx), batch)
		if err != nil && working {
			report(err)
		}
		working = err == nil
	}
}

func (e *Exporter) send(ctx context.Context, spans []*Span) error {
	url := e.url()
	if len(spans) == 0 || url == "" {
		return nil
	}
	type object = map[string]any
	body, err := json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": []attribute{attributeOf("service.name", "witan")}},
		"scopeSpans": []object{{"scope": object{"name": "witan"}, "spans": spans}},
	}}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	url = strings.TrimSuffix(strings.TrimSuffix(url, "/"), "/v1/traces") + "/v1/traces"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		return fmt.Errorf("the collector answered %d", response.StatusCode)
	}
	return nil
}
