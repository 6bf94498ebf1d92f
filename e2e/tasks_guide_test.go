package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestFirstTaskGuide(t *testing.T) {
	t.Parallel()
	printed := runGuide(t, "tasks.md", "A first task", "curl", "jq")
	replies := regexp.MustCompile(`(?m)^(accept|pending|reject|fail)$`).FindAllString(printed, -1)
	if got := strings.Join(replies, " "); got != "accept accept pending accept pending" {
		t.Errorf("the replies were %q:\n%s", got, printed)
	}
}
