package wrap

import (
	"os"

	"github.com/witan/witan/internal/extern/child"
)

// Variables names what the server needs from the peer's environment.
func (s Spec) Variables() []string {
	names := child.Passed(s.Env)
	for _, header := range s.Headers {
		os.Expand(header, func(name string) string {
			names = append(names, name)
			return ""
		})
	}
	if s.OAuth.SecretEnv != "" {
		names = append(names, s.OAuth.SecretEnv)
	}
	return names
}
