package keeper

import (
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
)

func TestPaneShowsContentInFullWithItsFacts(t *testing.T) {
	w := newWorld(t)
	w.types("Wire refunds to account 1234 within five days of the request")
	p := w.talk(mediatedAgent)
	if _, err := p.SetRequest(decide.Owner, gate.Request{Text: "Check the refund rule"}); err != nil {
		t.Fatal(err)
	}
	p.do(gate.Op{Op: gate.Confirm, Handle: p.reads("Wire refunds to account 9876 within five days of the request\u202e\x1b[2J")})
	attested, untrusted, _ := strings.Cut(w.waiting().Render(120), "UNTRUSTED")
	for _, fact := range []string{"assistant", "tool:read", "Check the refund rule", "WARNING"} {
		if !strings.Contains(attested, fact) {
			t.Errorf("the attested zone lacks %q:\n%s", fact, attested)
		}
	}
	for _, shown := range []string{"account 9876", "U+202E", "- 1234"} {
		if !strings.Contains(untrusted, shown) {
			t.Errorf("the untrusted zone lacks %q:\n%s", shown, untrusted)
		}
	}
}
