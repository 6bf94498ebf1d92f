package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/witan/witan/internal/peer/home"
)

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range home.Keys() {
		if !strings.Contains(string(page), "`"+key+"`") {
			t.Errorf("docs/cli.md lacks %s", key)
		}
	}
}
