package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/peer/version"
	"github.com/witan/witan/internal/tiers/kv"
)

func init() { register(groupPeer, versionCommand) }

type build struct {
	Version     string `json:"version"`
	Build       string `json:"build,omitempty"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
	StoreFormat int    `json:"store_format"`
	WireFormat  int    `json:"wire_format"`
}

var thisBuild = build{version.Release, version.Build(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, kv.Format, endorse.Format}

// exactVersion is for logs and results, which must tell one commit from another.
var exactVersion = cmp.Or(thisBuild.Build, thisBuild.Version)

func (b build) String() string {
	return fmt.Sprintf("peer %s (store format %d, wire format %d, %s)",
		b.Version, b.StoreFormat, b.WireFormat, strings.TrimSpace(b.Go+" "+b.Platform+" "+b.Build))
}

func versionCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the release, its formats and what it was built with",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return e.print(thisBuild, func(w io.Writer) { fmt.Fprintln(w, thisBuild) })
		},
	}
}
