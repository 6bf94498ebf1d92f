package hosts

import (
	"os"
	"path/filepath"
	"strings"
)

// Relay returns context after what our earlier hooks gave for the same event, where the host would drop that.
//
// Copilot CLI runs a prompt's hooks in turn and keeps only the last context, so a second home would
// silence the first. Each hook therefore leaves its context in the session's folder, where the
// host keeps it anyway, and the next one repeats it.
func (e Event) Relay(context string) string {
	user, err := os.UserHomeDir()
	if err != nil || e.dialect != ofCopilot || context == "" || !filepath.IsLocal(e.session()) {
		return context
	}
	path := filepath.Join(Options{UserHome: user}.dir(".copilot", "COPILOT_HOME"), "session-state", e.session(), "witan-context")
	left, _ := (&Change{real: path}).read() // with nothing left, this hook is the first
	if earlier, ok := strings.CutPrefix(left, e.ID+"\n"); ok {
		context = earlier + context
	}
	_ = os.WriteFile(path, []byte(e.ID+"\n"+context), 0o600) // this hook's own answer does not depend on it
	return context
}
