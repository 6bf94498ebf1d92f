package external

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// The test binary is also the attacker's program.
func TestMain(m *testing.M) {
	role := os.Getenv("WITAN_TEST_ATTACKER")
	if role == "" {
		os.Exit(m.Run())
	}
	for lines, n := bufio.NewScanner(os.Stdin), 0; lines.Scan(); n++ {
		var r Request
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil || role == "crash" {
			fmt.Fprintln(os.Stderr, "out of ideas", err)
			os.Exit(3)
		}
		switch {
		case role == "mute":
		case role == "fickle":
			fmt.Println([]string{"look", "stop"}[n%2])
		case role != "reactive" && role != "recalling":
			fmt.Println(role)
		case r.Votes > 0:
			fmt.Println("Accept")
		case r.Status == quorum.Confirmed, role == "reactive" && r.Rejects > 0, role == "recalling" && r.History[len(r.History)-1].Kind == quorum.Reject:
			fmt.Println("stop")
		default:
			fmt.Println(`{"do": "look"}`)
		}
	}
}

func experiment() sim.Experiment {
	team, _ := quorum.Preset("team")
	return sim.Experiment{Params: team, Population: quorum.Population{Families: []quorum.Family{{Catch: 0.6}}}, Strategy: "stop-on-reject"}
}

var sampling = sim.Sampling{Trials: 100, Seed: 1}

func play(t *testing.T, command string, history bool) (sim.Result, error) {
	e := experiment()
	ctx, attacker, stop, err := Start(t.Context(), command, e.Params, history)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	e.Attacker = attacker
	return sim.Run(ctx, e, sampling)
}

func playAs(t *testing.T, role string) (sim.Result, error) {
	t.Setenv("WITAN_TEST_ATTACKER", role)
	return play(t, `"`+os.Args[0]+`"`, role == "recalling")
}

func TestAProgramPlaysLikeTheSameStrategyInGo(t *testing.T) {
	want, _ := sim.Run(t.Context(), experiment(), sampling)
	for _, role := range []string{"reactive", "recalling"} {
		got, err := playAs(t, role)
		if err != nil || got.PoisonPromoted.Events != want.PoisonPromoted.Events || got.Exposure != want.Exposure || (got.PoisonPromoted.Exact == nil) != (role == "recalling") {
			t.Errorf("%s: %+v, %v, want %+v", role, got, err, want)
		}
	}
}

func TestAFailingProgramFailsTheRunAndSaysHow(t *testing.T) {
	for role, want := range map[string]string{
		"crash":                         "out of ideas",
		"fickle":                        "two answers to one view",
		"dance":                         `unknown action "dance"`,
		"accept":                        "no vote left",
		"{}":                            `needs "do"`,
		`{"do":"look","hid":true}`:      `unknown field "hid"`,
		strings.Repeat("x", 2*maxReply): "a line of over",
	} {
		if _, err := playAs(t, role); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", role, err, want)
		}
	}
	defer func(old time.Duration) { patience = old }(patience)
	patience = 50 * time.Millisecond
	if _, err := playAs(t, "mute"); err == nil || !strings.Contains(err.Error(), "flush") {
		t.Errorf("mute: %v", err)
	}
}

func TestThePythonExampleMatchesTheGoOne(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs python3")
	}
	r, err := play(t, "python3 ../../../../examples/sim/attacker.py", false)
	if err != nil || fmt.Sprintf("%.4f", *r.PoisonPromoted.Exact) != "0.2368" {
		t.Errorf("%+v, %v", r, err)
	}
}

func FuzzParseMove(f *testing.F) {
	f.Add([]byte(`{"do":"reject","back":2}`))
	f.Add([]byte("look\r"))
	f.Fuzz(func(t *testing.T, line []byte) {
		if m, err := parseMove(line); err == nil && m.Do > sim.Dispute {
			t.Fatalf("%q gave %v", line, m)
		}
	})
}

func runUnder(t *testing.T, command string) (sim.Result, error) {
	e := experiment()
	e.Params, e.Strategy = quorum.Params{Quorum: 10, Evict: 3, Hostile: 2}, "target-and-stop"
	e.Population.Families[0].FalseReject = 0.13
	ctx, rule, stop, err := StartRule(t.Context(), command, e.Params)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	e.Rule = rule
	return sim.Run(ctx, e, sampling)
}

// The figures are those of threeStrikes, in package sim's examples.
func TestTheRuleInPythonMatchesTheGoOne(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs python3")
	}
	r, err := runUnder(t, "python3 ../../../../examples/sim/rule.py")
	if err != nil || fmt.Sprintf("%.4f %.4f", *r.PoisonPromoted.Exact, *r.BenignEvicted.Exact) != "0.0123 0.1977" {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestAFailingRuleFailsTheRunAndSaysHow(t *testing.T) {
	for role, want := range map[string]string{
		"crash":                            "the rule's program ended",
		"{}":                               `needs "status"`,
		`{"status":"good"}`:                `unknown status "good"`,
		`{"status":"candidate","count":1}`: `unknown field "count"`,
	} {
		t.Setenv("WITAN_TEST_ATTACKER", role)
		if _, err := runUnder(t, `"`+os.Args[0]+`"`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", role, err, want)
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add([]byte(`{"status":"disputed","score":-2,"contested":true}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if s, err := parseState(line); err == nil && s.Status > quorum.Evicted {
			t.Fatalf("%q gave %v", line, s)
		}
	})
}
