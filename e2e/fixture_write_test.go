package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	bin "encoding/binary"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/version"
)

var writeFixture = flag.Bool("write-fixture", false, "write this release's fixture under compat")

// unpromised are the fields that depend on the machine or the run, or are prose.
var unpromised = []string{"home", "api", "listen", "running", "holder", "process", "connected", "advice", "why", "ways_out", "warnings", "doc", "risks"}

const century = "36500d"

func TestWriteFixture(t *testing.T) {
	if !*writeFixture {
		t.Skip("it needs -write-fixture")
	}
	dir := filepath.Join("..", "compat", version.Release)
	if _, err := os.Stat(dir); err == nil {
		t.Fatalf("%s exists, and a released fixture is never rewritten: raise version.Release first", dir)
	}
	f, server := &fixture{dir: t.TempDir()}, installToolServer(t)
	p := newPeer(t)
	for key, value := range map[string]string{"gate.wait": "0s", "community.settle": "500ms", "community.budget": "7", "community.volunteer": "false"} {
		p.run("config", "set", key, value)
	}
	p.up()
	f.fillCommunity(t, p)
	f.fillMemory(t, p)
	f.fillDocuments(t, p)
	f.fillCustomers(t, p)
	f.fillTasks(t, p)
	f.fillAgents(t, p, server)
	f.recordWire(t, p)

	// A kill leaves rows in the write-ahead log, beside those that erasing put in tables.
	p.run("backup", filepath.Join(f.dir, fixtureBackup))
	p.kill()
	f.zipHome(t, p.home)
	f.Written = time.Now().UTC()
	f.recordAnswers(f.stopClock(f.home(t)))
	notes, err := json.MarshalIndent(f, "", " ")
	noError(t, err)
	if bytes.Contains(notes, []byte(filepath.Dir(filepath.Dir(p.home)))) {
		t.Fatal("the fixture holds a path of this machine")
	}
	putFile(t, filepath.Join(f.dir, fixtureNotes), string(notes)+"\n")
	noError(t, os.CopyFS(dir, os.DirFS(f.dir)))
}

func (f *fixture) recordWire(t *testing.T, p *peer) {
	const join, sync = "/witan/join/1", "/witan/sync/1"
	const hello, query, knock = 1, 5, 8
	const roster, addresses, records, contents, heartbeats, everything = 1, 2, 3, 4, 5, 0
	frame := func(kind byte, body ...byte) []byte {
		return append(bin.BigEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...)
	}
	community, content := p.status().Community, sha256.Sum256([]byte("billing@example.com"))
	f.Exchanges = converse(t, p,
		exchange{What: "join", Protocol: join, Request: frame(knock, ticketOf(t, f.Invitation)[secretAt:secretAt+16]...)},
		exchange{What: "hello", Protocol: sync, Request: frame(hello, slices.Concat([]byte{byte(len(community))}, []byte(community), make([]byte, 5))...), Varies: true},
		exchange{What: "query the roster", Protocol: sync, Request: frame(query, roster, everything)},
		exchange{What: "fetch the roster", Protocol: sync, Request: frame(frameFetch, roster, everything)},
		exchange{What: "fetch addresses", Protocol: sync, Request: frame(frameFetch, addresses, everything), Varies: true},
		exchange{What: "query records", Protocol: sync, Request: frame(query, records, everything)},
		exchange{What: "fetch records", Protocol: sync, Request: frame(frameFetch, records, everything)},
		exchange{What: "fetch content", Protocol: sync, Request: frame(frameFetch, append([]byte{contents}, content[:]...)...)},
		exchange{What: "fetch heartbeats", Protocol: sync, Request: frame(frameFetch, heartbeats, everything), Varies: true})
	for _, x := range f.Exchanges {
		if x.Request[0] != frameFetch || x.Request[5] == addresses || x.Request[5] == contents {
			continue
		}
		_, fields := x.content()
		for signed := true; len(fields) > 0; signed = !signed { // an item is signed bytes, then content
			size, n := bin.Uvarint(fields)
			if signed {
				f.Records = append(f.Records, describeRecord(t, fields[n:][:size], community))
			}
			fields = fields[n:][size:]
		}
	}
}

func (f *fixture) zipHome(t *testing.T, dir string) {
	noError(t, os.Remove(filepath.Join(dir, home.EndpointFile))) // it names a port, which a command would try
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	noError(t, archive.AddFS(os.DirFS(dir)))
	noError(t, archive.Close())
	putFile(t, filepath.Join(f.dir, fixtureHome), zipped.String())
}

func (f *fixture) recordAnswers(p *peer) {
	add := func(dated bool, commands ...string) {
		for _, command := range commands {
			f.Questions = append(f.Questions, question{command, dated, without(ask[any](p, strings.Fields(command)...), unpromised)})
		}
	}
	formats := ask[struct {
		Store int `json:"store_format"`
		Wire  int `json:"wire_format"`
	}](p, "version")
	f.StoreFormat, f.WireFormat = formats.Store, formats.Wire

	add(false, "status", "config get gate.wait", "config get community.budget", "policy show", "sources",
		"agent list", "tool list --no-check", "reviewer list",
		"community charter", "community members", "community invitations", "claims",
		"list --label typed", "list --label confirmed", "list --source manual", "list --status invalid", "list --held",
		"search invoices", "search supervisor", "search kiosks", "search vouchers", "search kim@example.com --namespace sales --subject kim",
		"sources handbook", "search suitcase", "pin", "search lives --subject ana", "list --status superseded",
		"lists", "tool profile mail", "front-end list", "people list",
		"audit --event call", "audit --event revoke", "why last")
	add(true, "list", "export --format prov", "review list", "audit", "audit verify", "search parcels")
	for _, claim := range ask[[]claimState](p, "claims") {
		add(false, "claims show "+claim.Claim)
	}
}
