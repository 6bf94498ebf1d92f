package home

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func configFrom(t *testing.T, text string) (*Config, error) {
	t.Helper()
	d := newDir(t)
	must(t, errors.Join(d.Make(), d.WriteFile(ConfigFile, []byte(text))))
	c := newConfig(d.folder())
	return c, c.Reload()
}

func TestSettingAppliesAtOnceAndLasts(t *testing.T) {
	c, err := configFrom(t, "")
	must(t, err)
	var seen time.Duration
	c.Watch(func() { seen = MaxSilenceTool.Get(c) })
	must(t, c.Set("community.max_silence", "2d"))
	reread := newConfig(c.dir)
	must(t, reread.Reload())
	if want := 48 * time.Hour; seen != want || MaxSilenceRead.Get(reread) != want {
		t.Fatalf("the watcher saw %s, and the file holds %s", seen, MaxSilenceRead.Get(reread))
	}
	must(t, c.Unset("community.max_silence"))
	if seen != 10*time.Minute {
		t.Fatalf("after unset: %s", seen)
	}
}

func TestBadSettingChangesNothing(t *testing.T) {
	const text = "gate.wait = '1s'\n"
	c, err := configFrom(t, text)
	must(t, err)
	for _, bad := range [][2]string{
		{"gate.wiat", "1s"}, {"gate.wait", "4"}, {"gate.wait", "-1s"}, {"gate.wait", "NaNd"}, {"community.settle", "0s"},
		{"community.strict", "maybe"}, {"community.budget", "1.5"}, {"notify.command", strings.Repeat("x", maxValue+1)},
	} {
		if err := c.Set(bad[0], bad[1]); !errors.Is(err, ErrBadSetting) {
			t.Errorf("%.40q: got %v", bad, err)
		}
	}
	if file, _ := os.ReadFile(c.dir.Path(ConfigFile)); string(file) != text {
		t.Errorf("the file became %q", file)
	}
	must(t, c.dir.WriteFile(ConfigFile, []byte("\n\ngate.wait = ")))
	if err := c.Reload(); err == nil || !strings.Contains(err.Error(), "line 3") || GateWait.Get(c) != time.Second {
		t.Errorf("a broken file gave %v, and gate.wait is %s", err, GateWait.Get(c))
	}
}

func TestFileReadsAsPeopleSaveIt(t *testing.T) {
	const tables = "[community]\r\nstrict = true\r\nmax_silence = \"1h\"\r\nmax_silence_tool = \"1m\"\r\nnamespaces = [\"a\", \"b\"]\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tables)
	must(t, err)
	for _, text := range []string{tables, "\ufeff" + tables, utf16} {
		c, err := configFrom(t, text)
		must(t, err)
		must(t, c.Set("gate.wait", "2s"))
		must(t, c.Reload())
		if !Strict.Get(c) || MaxSilenceRead.Get(c) != time.Hour || MaxSilenceTool.Get(c) != time.Minute ||
			!slices.Equal(SharedNamespaces.Get(c), []string{"a", "b"}) || GateWait.Get(c) != 2*time.Second {
			t.Errorf("%q gave %v", text, c.saved)
		}
	}
}

func TestAFileThatOnlyLooksRightIsRefusedWithItsCause(t *testing.T) {
	pasted, err := os.ReadFile("testdata/nbsp-config.toml")
	must(t, err)
	for file, want := range map[string]string{
		string(pasted):                 "line 1: there is a no-break space",
		"\nnotify.command = 'caf\xe9'": "line 2 is not UTF-8",
	} {
		if _, _, err := decode([]byte(file)); !errors.Is(err, ErrBadSetting) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestSetKeepsWhatTheOwnerWrote(t *testing.T) {
	c, err := configFrom(t, string(render(nil)))
	must(t, err)
	must(t, c.dir.WriteFile(ConfigFile, append(render(nil), "# mine\ncommunity.budget = 3\n"...)))
	must(t, c.Set("gate.wait", "1s"))
	if file, _ := os.ReadFile(c.dir.Path(ConfigFile)); !strings.Contains(string(file), "# mine") || Budget.Get(c) != 3 {
		t.Fatalf("lost an edit:\n%s", file)
	}
}

// FuzzSet checks that whatever is accepted comes back from the file the same,
// and so cannot spill into another key.
func FuzzSet(f *testing.F) {
	f.Add("notify.command", "say 'it'\ncommunity.strict = true")
	f.Add("community.namespaces", `["a,b"]`)
	f.Add("community.namespaces", "")
	f.Add("community.max_silence", "1.5d")
	f.Fuzz(func(t *testing.T, key, value string) {
		c := newConfig(folder{})
		if c.Set(key, value) != nil {
			return
		}
		if _, reread, err := decode(c.file); err != nil || !reflect.DeepEqual(reread, c.saved) {
			t.Fatalf("saved %#v, read %#v, %v", c.saved, reread, err)
		}
	})
}

// FuzzConfigFile checks that whatever file is accepted says the same once it is written afresh.
func FuzzConfigFile(f *testing.F) {
	f.Add(render(nil))
	f.Add([]byte("\ufeff[community]\r\nnamespaces = ['a', \"b,c\"]\nmax_silence = '2d'\n[gate]\nshadow = true\nwait = 0"))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, saved, err := decode(file)
		if err != nil {
			return
		}
		if _, again, err := decode(render(saved)); err != nil || !reflect.DeepEqual(again, saved) {
			t.Fatalf("read %#v, and then %#v, %v", saved, again, err)
		}
	})
}
