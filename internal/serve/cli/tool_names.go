package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/witan/witan/internal/extern/wrap"
)

// explainNames points out the tools whose names are not plainly their server's, or are too long.
func explainNames(w io.Writer, server string, tools []wrap.Pinned) {
	for _, tool := range tools {
		if !strings.HasSuffix(tool.As, tool.Name) {
			fmt.Fprintf(w, "  %s is the server's %q, which is its name in flags such as --high\n", tool.As, tool.Name)
		}
		if tool.TooLong() {
			fmt.Fprintf(w, "  WARNING: with a host's prefix, the name %s is too long for most models; for a shorter one, run peer tool remove %s and add it again\n", tool.As, server)
		}
	}
}
