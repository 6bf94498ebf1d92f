// Command peer runs and operates a Witan peer.
package main

import (
	"os"

	"github.com/witan/witan/internal/cli"
)

func main() { os.Exit(cli.Main()) }
