package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/peer/version"
	"github.com/witan/witan/internal/tiers/kv"
)

// The files of a fixture. The home is zipped, so that no setting of git can
// change its bytes or leave out a *.log.
const (
	fixtureHome   = "throwaway-home.zip"
	fixtureBackup = "throwaway-backup.tar.gz"
	fixtureNotes  = "expected.json"
)

// A fixture is what one release wrote, and what it said of that.
type fixture struct {
	dir string

	Written     time.Time  `json:"written"`
	StoreFormat int        `json:"store_format"`
	WireFormat  int        `json:"wire_format"`
	Token       string     `json:"throwaway_token"`
	Invitation  string     `json:"throwaway_invitation"`
	Handle      string     `json:"handle"`  // of an address, in the conversation "ticket"
	Request     string     `json:"request"` // to send to that address
	Questions   []question `json:"questions"`
	Exchanges   []exchange `json:"exchanges"`
	Records     []record   `json:"records"`
}

// A question is a command that changes nothing, with its JSON.
type question struct {
	Command string `json:"command"`
	// Dated is set if the answer changes as time passes.
	Dated  bool `json:"dated,omitempty"`
	Answer any  `json:"answer"`
}

// datedFields change as time passes, in any answer.
var datedFields = []string{"released", "withheld", "waiting", "heard_at", "expiring_soon", "expired_lately", "link_expires", "stalled"}

// restoredFields are those that a restore changes, by command. They have a test of their own.
var restoredFields = map[string][]string{
	"status":                {"suspended_tokens", "suspended_invitations"},
	"agent list":            {"suspended"},
	"front-end list":        {"suspended"},
	"community invitations": {"suspended"},
	"people list":           {"link_expires"},
}

func eachFixture(t *testing.T, test func(*testing.T, fixture)) {
	paths, _ := filepath.Glob("../compat/v*/" + fixtureNotes)
	for _, path := range paths {
		f := readJSONFile[fixture](t, path)
		f.dir = filepath.Dir(path)
		t.Run(filepath.Base(f.dir), func(t *testing.T) { test(t, f) })
	}
}

func (f fixture) home(t *testing.T) *peer {
	archive, err := zip.OpenReader(filepath.Join(f.dir, fixtureHome))
	noError(t, err)
	defer archive.Close()
	p := newPeer(t)
	noError(t, os.CopyFS(p.home, archive))
	noError(t, filepath.WalkDir(p.home, func(path string, entry fs.DirEntry, _ error) error {
		return os.Chmod(path, map[bool]fs.FileMode{true: 0o700, false: 0o600}[entry.IsDir()])
	}))
	return p
}

func (f fixture) restored(t *testing.T) *peer {
	p := newPeer(t)
	p.run("restore", filepath.Join(f.dir, fixtureBackup))
	return p
}

// stopClock answers p's commands from this process, at the time of writing.
func (f fixture) stopClock(p *peer) *peer {
	p.t.Cleanup(p.holdAt(func() time.Time { return f.Written }))
	return p
}

// needsALaterClock skips a test on a machine to which the records would be from the future.
func (f fixture) needsALaterClock(t *testing.T) {
	if time.Now().Before(f.Written) {
		t.Skipf("this machine's clock is before %s", f.Written)
	}
}

// installToolServer puts the program that a fixture's home wraps on the PATH.
func installToolServer(t *testing.T) (argv []string) {
	dir, argv := t.TempDir(), wraptest.Command("nowhere")
	if err := os.Symlink(argv[0], filepath.Join(dir, "throwaway-shop")); err != nil {
		t.Skip(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return append([]string{"throwaway-shop"}, argv[1:]...)
}

func (f fixture) holdsFor(p *peer, q question, ignored ...string) {
	p.t.Helper()
	want, got := without(q.Answer, slices.Concat(ignored, restoredFields[q.Command])), ask[any](p, strings.Fields(q.Command)...)
	if f.StoreFormat == 1 {
		allowForFormat2(q.Command, &want, &got)
	}
	for _, difference := range differences("", want, got) {
		// Format 1 went on calling a confirmed import quarantined.
		if f.StoreFormat > 1 || !strings.HasSuffix(difference, `status was "quarantined", and is "accepted"`) {
			p.t.Errorf("peer %s: %s", q.Command, difference)
		}
	}
}

// allowForFormat2 accounts for what the migration adds: the held note joins the
// queue, policy gains a rule that permits calls, and the ledger records both.
func allowForFormat2(command string, want, got *any) {
	was, _ := (*want).(map[string]any)
	rows, _ := (*got).([]any)
	switch command {
	case "status":
		if waiting, asked := was["waiting"].(float64); asked {
			was["waiting"] = waiting + 1
		}
	case "review list":
		*got = slices.DeleteFunc(rows, func(pane any) bool { return pane.(map[string]any)["held_by"] != nil })
	case "policy show":
		is := (*got).(map[string]any)
		if added, kept := strings.CutPrefix(is["text"].(string), was["text"].(string)); kept && strings.Contains(added, `Action::"Call"`) {
			was["text"], was["version"] = is["text"], is["version"]
		}
	case "audit":
		*got = rows[:max(len(rows)-2, 0)]
	case "audit verify":
		was["entries"] = was["entries"].(float64) + 2
		delete(was, "head")
	}
}

// without returns a JSON value less the fields of those names.
func without(value any, names []string) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, field := range value {
			if !slices.Contains(names, name) {
				kept[name] = without(field, names)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, element := range value {
			kept[i] = without(element, names)
		}
		return kept
	}
	return value
}

// differences compares JSON values. It lets got have more fields, and takes a
// time in another zone for the same.
func differences(path string, want, got any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			for name := range want {
				found = append(found, differences(path+"."+name, want[name], got[name])...)
			}
			return found
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
			}
			return found
		}
	case string:
		was, err := time.Parse(time.RFC3339, want)
		if is, _ := time.Parse(time.RFC3339, fmt.Sprint(got)); err == nil && is.Equal(was) {
			return nil
		}
	}
	if reflect.DeepEqual(want, got) {
		return nil
	}
	was, _ := json.Marshal(want)
	is, _ := json.Marshal(got)
	return []string{fmt.Sprintf("%s was %.300s, and is %.300s", path, was, is)}
}

func (f fixture) eachCopy(t *testing.T, test func(*testing.T, *peer)) {
	t.Run("home", func(t *testing.T) { test(t, f.home(t)) })
	t.Run("backup", func(t *testing.T) { test(t, f.restored(t)) })
}

func TestFixturesCoverTodaysFormats(t *testing.T) {
	changes, err := os.ReadFile("../CHANGELOG.md")
	noError(t, err)
	if !strings.Contains(string(changes), "\n## "+strings.TrimPrefix(version.Release, "v")) {
		t.Skipf("%s is not released, so its formats may still change", version.Release)
	}
	covered := false
	eachFixture(t, func(_ *testing.T, f fixture) {
		covered = covered || f.StoreFormat == kv.Format && f.WireFormat == endorse.Format
	})
	if !covered {
		t.Error("a new format needs a fixture: see CONTRIBUTING.md")
	}
}

func TestFixturesOpenWholeAtTheTimeOfWriting(t *testing.T) {
	installToolServer(t)
	eachFixture(t, func(t *testing.T, f fixture) {
		f.eachCopy(t, func(t *testing.T, p *peer) {
			f.stopClock(p)
			for _, q := range f.Questions {
				f.holdsFor(p, q)
			}

			p.run("agent", "enable", "--all") // as a restored peer needs

			// The agent goes on where it stopped: its token, handle, request and tool's pin all hold.
			agent := p.mcp(f.Token, "--conversation", "ticket")
			agent.call("pending", "send", arguments{"to": f.Handle})
			p.run("review", "accept", f.Request)
			agent.call("handle", "send", arguments{"to": f.Handle})
			p.says("ana@example.com", "why", "last")
			p.says(`"healthy": true`, "doctor", "--json")
		})
	})
}

func TestFixturesAreSuspendedOnlyByARestore(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		for p, want := range map[*peer]bool{f.home(t): false, f.restored(t): true} {
			for _, listing := range [][]string{{"agent", "list"}, {"community", "invitations"}} {
				rows := ask[[]struct{ Suspended bool }](p, listing...)
				if len(rows) == 0 || slices.Contains(rows, struct{ Suspended bool }{!want}) {
					t.Errorf("%v: suspended is %v, want all %v", listing, rows, want)
				}
			}
		}
	})
}

func TestFixturesOpenToday(t *testing.T) {
	installToolServer(t)
	eachFixture(t, func(t *testing.T, f fixture) {
		f.needsALaterClock(t)
		f.eachCopy(t, func(t *testing.T, p *peer) {
			p.up()
			for _, q := range f.Questions {
				if !q.Dated {
					f.holdsFor(p, q, datedFields...)
				}
			}
			p.run("remember", "Written by a later release.")
			p.says(`"healthy": true`, "doctor", "--json")
		})
	})
}
