package mesh

import (
	"log/slog"
	"os"

	"github.com/libp2p/go-libp2p/gologshim"
)

var quiet = slog.New(slog.DiscardHandler)

// Hush keeps libp2p and QUIC from writing to standard error, as they do about a
// stock kernel's UDP buffers and about listeners that Close has closed. Setting
// GOLOG_LOG_LEVEL brings them back. It affects the whole process, so it is for
// main to call, first.
func Hush() {
	if os.Getenv("GOLOG_LOG_LEVEL") == "" {
		gologshim.SetDefaultHandler(slog.DiscardHandler)
		_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	}
}
