// Package attach lets any number of processes use one home.
//
// Whoever holds the home's lock owns the store. A long-lived holder publishes
// an endpoint in the home, and the others send their requests there. With no
// holder, a command takes the lock and answers its own requests, and a process
// that serves an agent starts a background peer.
//
// The endpoint is TLS on loopback, under a key made for that one run and
// pinned in the endpoint's file. So a stranger who has since taken the port of
// a dead holder is sent neither a token nor any content.
package attach

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/mod/semver"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/version"
)

// endpoint is the content of a home's endpoint file.
type endpoint struct {
	Address     string       `json:"address"`
	Certificate []byte       `json:"certificate"`
	PID         int          `json:"pid"`
	Holder      owner.Holder `json:"holder"`
	API         string       `json:"api,omitempty"`
	// Key opens the routes in control.go. Only a peer with no terminal has one.
	Key   string `json:"key,omitempty"`
	Build build  `json:"build,omitzero"`
}

// build orders binaries: by release, and within one by the date of the file.
type build struct {
	Release string    `json:"release"`
	Written time.Time `json:"written"`
}

// thisBuild looks only once, since an upgrade may replace the file under a running process.
var thisBuild = sync.OnceValue(func() build {
	b := build{Release: version.Release}
	if program, err := os.Executable(); err == nil {
		if info, err := os.Stat(program); err == nil {
			b.Written = info.ModTime()
		}
	}
	return b
})

func (b build) olderThan(other build) bool {
	return cmp.Or(semver.Compare(b.Release, other.Release), b.Written.Compare(other.Written)) < 0
}

func readEndpoint(dir home.Dir) (e endpoint, ok bool) {
	text, err := os.ReadFile(dir.Path(home.EndpointFile))
	return e, err == nil && json.Unmarshal(text, &e) == nil
}

// listen opens a loopback port under a fresh certificate.
func listen() (net.Listener, endpoint, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, endpoint{}, err
	}
	template := new(x509.Certificate)
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, endpoint{}, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
	})
	if err != nil {
		return nil, endpoint{}, err
	}
	return listener, endpoint{Address: listener.Addr().String(), Certificate: certificate, PID: os.Getpid(), Build: thisBuild()}, nil
}

var errStale = errors.New("the endpoint's port now belongs to another program")

// transport speaks only to the holder that published e.
func (e endpoint) transport() *http.Transport {
	return &http.Transport{
		TLSClientConfig: &tls.Config{
			MinVersion:         tls.VersionTLS13,
			CurvePreferences:   []tls.CurveID{tls.X25519}, // the quickest; nothing leaves this machine
			InsecureSkipVerify: true,                      // the pin below replaces names and authorities
			VerifyConnection: func(state tls.ConnectionState) error {
				if !bytes.Equal(state.PeerCertificates[0].Raw, e.Certificate) {
					return errStale
				}
				return nil
			},
		},
		TLSHandshakeTimeout:   handshakeTimeout,
		ExpectContinueTimeout: 24 * time.Hour, // never send a body unasked
		MaxIdleConnsPerHost:   maxIdleConnections,
		DisableCompression:    true,
	}
}
