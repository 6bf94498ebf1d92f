package api

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/witan/witan/internal/hint"
)

// TLSConfig serves the PEM certificate and key in two files. It rereads them
// when they change, so that a renewal needs no restart, and keeps the old pair
// while the new one is unusable.
func TLSConfig(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	stamps := func() (s [2]time.Time) {
		for i, path := range []string{certFile, keyFile} {
			if info, err := os.Stat(path); err == nil {
				s[i] = info.ModTime()
			}
		}
		return s
	}
	seen := stamps()
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, hint.With(fmt.Errorf("load the TLS certificate: %w", err), "--tls-cert and --tls-key name a PEM certificate and its key")
	}
	var mu sync.Mutex
	current := &first
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if now := stamps(); now != seen {
				seen = now
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
					log.Warn("the old TLS certificate stays", "error", err)
				} else {
					current = &renewed
				}
			}
			return current, nil
		},
	}, nil
}
