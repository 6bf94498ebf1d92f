package mcp

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
)

func TestAForgottenSessionMakesRoomForANewOne(t *testing.T) {
	h := NewHandler(t.Context(), nil, gate.Agent{})
	h.sessions.limit = 2
	send := func(session, message string) *httptest.ResponseRecorder {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"jsonrpc":"2.0","id":1,`+message+"}"))
		r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session}}
		w := httptest.NewRecorder()
		h.ServeHTTP(w, r)
		return w
	}
	open := func() string {
		return send("", `"method":"initialize","params":{"protocolVersion":"2025-06-18"}`).Header().Get("Mcp-Session-Id")
	}
	alive := func(session string) bool { return send(session, `"method":"ping"`).Code == http.StatusOK }

	busy, forgotten := open(), open()
	if busy == "" || forgotten == "" || open() != "" {
		t.Fatal("want two sessions, and a third refused while both are in use")
	}
	h.sessions.used[forgotten] = time.Now().Add(-sessionSpare)
	if open() == "" {
		t.Fatal("no room was made")
	}
	for deadline := time.Now().Add(time.Minute); alive(forgotten); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the forgotten session is still open")
		}
	}
	if !alive(busy) {
		t.Error("the busy session was closed")
	}
}
