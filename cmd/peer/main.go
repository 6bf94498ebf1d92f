// Command peer runs and operates a Witan peer.
package main

import (
	"os"

	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/pace"
	"github.com/witan/witan/internal/serve/cli"
)

func main() {
	mesh.Hush()
	pace.Start()
	os.Exit(cli.Main())
}
