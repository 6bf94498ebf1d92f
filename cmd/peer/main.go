// Command peer runs and operates a Witan peer.
package main

import (
	"os"

	"github.com/witan/witan/internal/cli"
	"github.com/witan/witan/internal/mesh"
	"github.com/witan/witan/internal/pace"
)

func main() {
	mesh.Hush()
	pace.Start()
	os.Exit(cli.Main())
}
