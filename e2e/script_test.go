package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs each story in testdata, with WITAN_HOME set to a fresh
// folder. Beside testscript's own commands a story has:
//
//	exits CODE ARGS...    run peer, which must exit with CODE
//	await REGEXP ARGS...  run peer until its output matches
//	field NAME PATH       set $NAME from the JSON on stdout; PATH is like blocks.0
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("WITAN_HOME", filepath.Join(env.WorkDir, "home"))
			env.Defer(func() { putDown(t, env.WorkDir) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await, "field": field},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("peer", args[1:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit %s, want %s", got, args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	want, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if ts.Exec("peer", args[1:]...) == nil && want.MatchString(ts.ReadFile("stdout")) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", want)
		}
	}
}

func field(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[1], ".") {
		object, _ := value.(map[string]any)
		array, _ := value.([]any)
		value = object[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(array) {
			value = array[i]
		}
		if value == nil {
			ts.Fatalf("no %s in the output", args[1])
		}
	}
	ts.Setenv(args[0], fmt.Sprint(value))
}
