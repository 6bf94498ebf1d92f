// Command peer runs and operates a Witan peer.
package main

import (
	"os"

	"github.com/witan/witan/internal/cli"
	"github.com/witan/witan/internal/mesh"
)

func main() {
	mesh.Hush()
	os.Exit(cli.Main())
}
