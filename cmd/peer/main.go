// Command peer runs and operates a Witan peer.
package main

import (
	"os"

	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/serve/cli"
)

func main() {
	mesh.Hush()
	os.Exit(cli.Main())
}
