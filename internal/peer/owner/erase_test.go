package owner

import (
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/quorum"
)

func TestErasingEitherCopyErasesBoth(t *testing.T) {
	o := given(As(newNode(t), decide.Owner))
	given(o.CreateCommunity("solo", quorum.Change{}, member.Seat{}, member.Reviewers{}))
	for _, by := range []string{"block", "claim"} {
		text := "erased by its " + by
		block, claim := given(o.Remember(gate.Memory{Text: text})), given(o.Share(ShareRequest{Text: text}))
		given(o.Erase(t.Context(), map[string]string{"block": block.ID, "claim": claim.ID}[by]))
		if shown, claim := given(o.Show(block.ID)), given(o.Claim(claim.ID)); shown.Text != "" || claim.Text != "" {
			t.Errorf("by %s: the block has %q and the claim %q", by, shown.Text, claim.Text)
		}
	}
}
