package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/quorum"
)

func TestStalledClaimNamesWhoIsAwaitedAndTheWayOut(t *testing.T) {
	var shown strings.Builder
	describeClaim(&shown, member.Explanation{
		ClaimSummary: member.ClaimSummary{ID: "bafy1", Status: "candidate", Stalled: true},
		Needs:        1, Left: 2, OpenSince: time.Unix(1e9, 0),
		Ways: []quorum.WayOut{{Action: "review", Voters: []string{"dana", "lee\x1b[2J"}}, {Action: "retract"}},
	}, 80)
	for _, want := range []string{"candidate (stalled)", "stalled since 2001-", "peer review show bafy1", "They are dana, lee", "peer share --retract bafy1"} {
		if text := shown.String(); !strings.Contains(text, want) || strings.Contains(text, "\x1b") {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
