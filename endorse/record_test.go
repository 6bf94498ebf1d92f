package endorse_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
)

func TestEveryKindSurvivesTheWire(t *testing.T) {
	community, all := samples(t)
	for _, s := range all {
		r, content, err := endorse.ParseAttached(endorse.Attach(s.Record(), s.content))
		if err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		v, err := endorse.Verify(r, community)
		if err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		if diff := cmp.Diff(s.body, v.Body()); diff != "" {
			t.Errorf("%s: body changed:\n%s", s.name, diff)
		}
		if !bytes.Equal(content, s.content) || v.ID() != s.ID() || v.Time() != noon || v.Author() != endorse.KeyOf(keyFor(s.signer)) {
			t.Errorf("%s: content or header changed", s.name)
		}
	}
}
