package api

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRenewedCertificateIsServedAndABrokenOneIsNot(t *testing.T) {
	file, stamp := filepath.Join(t.TempDir(), "pair.pem"), time.Now()
	write := func(text []byte) {
		stamp = stamp.Add(time.Hour)
		if err := errors.Join(os.WriteFile(file, text, 0o600), os.Chtimes(file, stamp, stamp)); err != nil {
			t.Fatal(err)
		}
	}
	issue := func() []byte {
		public, private, _ := ed25519.GenerateKey(nil)
		cert, _ := x509.CreateCertificate(rand.Reader, new(x509.Certificate), new(x509.Certificate), public, private)
		key, _ := x509.MarshalPKCS8PrivateKey(private)
		write(append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...))
		return cert
	}
	issue()
	config, err := TLSConfig(file, file, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	renewed := issue()
	for _, stage := range []string{"renewed", "broken"} {
		if served, err := config.GetCertificate(nil); err != nil || !bytes.Equal(served.Certificate[0], renewed) {
			t.Fatalf("%s: not the renewed certificate: %v", stage, err)
		}
		write([]byte("half written"))
	}
}
