package owner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/tiers/kv"
)

// Level says how much a finding matters.
type Level string

// The levels of a finding.
const (
	Fine    Level = "ok"
	Warning Level = "warning" // it works, and the owner should know
	Failure Level = "failure" // something is broken or exposed
)

// A Finding is the result of one check. Its detail can quote a wrapped server.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level" enum:"ok,warning,failure"`
	Detail string `json:"detail"`
}

// Reach says how far a promise holds for an agent.
type Reach string

// How far a promise can hold.
const (
	Holds         Reach = "holds"
	ThroughPeer   Reach = "through-peer" // not for the tools that the agent has of its own
	NotApplicable Reach = "not-needed"
	GivenUp       Reach = "given-up" // a guarded agent reads its tools' output
	Void          Reach = "void"
)

// Promises says which of the gate's promises hold for one agent.
type Promises struct {
	Agent     string `json:"agent"`
	Mediated  bool   `json:"mediated"`
	Guarded   bool   `json:"guarded"`
	Action    Reach  `json:"action_integrity" doc:"No target is a value that the owner did not type, list, allow by rule or confirm"`
	Reasoning Reach  `json:"reasoning_integrity" doc:"Untrusted content changes no reply to the planner"`
	Reviewed  Reach  `json:"nothing_persists_unreviewed" doc:"Its notes reach no other conversation until the gate accepts them"`
}

// Diagnosis is all that "peer doctor" found.
type Diagnosis struct {
	Healthy  bool       `json:"healthy" doc:"No check is a failure"`
	Shadow   bool       `json:"shadow"`
	Findings []Finding  `json:"checks"`
	Agents   []Promises `json:"agents"`
}

func (d *Diagnosis) add(check string, level Level, format string, args ...any) {
	d.Findings = append(d.Findings, Finding{check, level, fmt.Sprintf(format, args...)})
	d.Healthy = d.Healthy && level != Failure
}

// Diagnose checks the peer. It reads the whole store and starts each wrapped server.
func (o *Owner) Diagnose(ctx context.Context) Diagnosis {
	d := Diagnosis{Healthy: true, Shadow: o.gate().Setup().Shadow}
	if err := o.node.Home.Store.Check(); errors.Is(err, kv.ErrMissing) { // every other check would only repeat it
		d.add("store", Failure, "%v; %s", err, home.MissingStoreHint)
		return d
	}
	for _, c := range []struct {
		name  string
		check func(*Diagnosis) error
	}{
		{"peer", o.checkStatus},
		{"home", o.checkHome},
		{"store", func(d *Diagnosis) error { return o.checkStore(ctx, d) }},
		{"ledger", o.checkLedger},
		{"policy", o.checkPolicy},
		{"reviewers", o.checkReviewers},
		{"search", func(d *Diagnosis) error { return o.checkSearch(ctx, d) }},
		{"tools", func(d *Diagnosis) error { return o.checkTools(ctx, d) }},
		{"agents", o.checkAgents},
	} {
		if err := c.check(&d); err != nil {
			d.add(c.name, Failure, "%v", err)
		}
	}
	return d
}

func (o *Owner) checkStatus(d *Diagnosis) error {
	s, err := o.Status()
	if err != nil {
		return err
	}
	for _, warning := range s.Warnings {
		d.add("peer", Warning, "%s", warning)
	}
	switch {
	case s.Community == "":
		d.add("community", Fine, "this peer is in none")
	case !s.Running:
		d.add("community", Warning, "no peer is running, so nothing is heard from the members; one starts when an agent needs it, or keep one running with peer up or peer service install")
	case s.Members > 1 && s.Connected == 0:
		d.add("community", Warning, "none of the %d other members is connected", s.Members-1)
	default:
		d.add("community", Fine, "members: %d, connected: %d", s.Members, s.Connected)
	}
	if s.Community == "" {
		return nil
	}
	charter, err := o.Charter()
	for _, warning := range append(charter.Warnings, o.sharingWarnings()...) {
		d.add("community", Warning, "%s", warning)
	}
	return err
}

func (o *Owner) checkHome(d *Diagnosis) error {
	dir := o.node.Home.Dir
	if err := o.node.Home.CheckFiles(); err != nil || dir == "" || runtime.GOOS == "windows" {
		return err
	}
	// Others are kept out by the folder's mode, or else by each entry's.
	var open []string
	for _, name := range []string{".", home.KeyFile, home.TokenFile, home.StoreDir} {
		info, err := os.Stat(dir.Path(name))
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			open = append(open, name)
		} else if name == "." {
			d.add("home", Fine, "only its owner's account can open %s", dir)
			return nil
		}
	}
	if len(open) > 1 {
		return fmt.Errorf("other users can get at %s; run: chmod 700 %s", strings.Join(open[1:], ", "), dir)
	}
	d.add("home", Warning, "other users can look into the folder; run: chmod 700 %s", dir)
	return nil
}

func (o *Owner) checkStore(ctx context.Context, d *Diagnosis) error {
	err := o.node.Home.Store.Verify(ctx)
	if errors.Is(err, kv.ErrDamaged) {
		return fmt.Errorf("%w; check the disk, then move the home aside and run: peer restore BACKUP", err)
	}
	if err == nil {
		d.add("store", Fine, "its tables match their checksums")
	}
	return err
}

func (o *Owner) checkLedger(d *Diagnosis) error {
	v, err := o.gate().VerifyLedger()
	if err == nil {
		d.add("ledger", Fine, "it verifies; entries: %d", v.Entries)
	}
	return err
}

func (o *Owner) checkPolicy(d *Diagnosis) error {
	p, err := o.Policy()
	switch {
	case err != nil:
	case p.Default:
		d.add("policy", Fine, "the default rules")
	default:
		d.add("policy", Fine, "your own rules, version %s; the promises below assume that they ask a reviewer", p.Version)
	}
	return err
}

func (o *Owner) checkReviewers(d *Diagnosis) error {
	var names []string
	for _, reviewer := range o.gate().Setup().Reviewers {
		names = append(names, reviewer.Name)
	}
	if names == nil {
		d.add("reviewers", Fine, "you alone, with: peer review")
		return nil
	}
	d.add("reviewers", Fine, "you, and automatically: %s; measure them with: peer reviewer test", strings.Join(names, ", "))
	panes, err := o.gate().Panes(0)
	for _, pane := range panes {
		if pane.Trouble != "" {
			d.add("reviewers", Warning, "request %s got no automatic verdict: %s", pane.ID, pane.Trouble)
			break
		}
	}
	return err
}

// checkSearch tries the endpoint now. What went wrong earlier is among the peer's warnings.
func (o *Owner) checkSearch(ctx context.Context, d *Diagnosis) error {
	settings, _ := o.node.Embeddings.Settings()
	start := time.Now()
	dimensions, err := o.node.Embeddings.Check(ctx)
	switch took := time.Since(start).Round(time.Millisecond); {
	case err != nil:
		return fmt.Errorf("the embedding endpoint is failing: %w", err)
	case dimensions == 0:
		d.add("search", Fine, "by words; no text is sent to an embedding endpoint")
	case took > settings.Wait:
		d.add("search", Warning, "%s took %s, and a search waits only %s; if that lasts, raise search.embed_wait", settings.Endpoint, took, settings.Wait)
	default:
		d.add("search", Fine, "by words and by meaning; %s is sent trusted text and queries, and answers in %d dimensions", settings.Endpoint, dimensions)
	}
	return nil
}

func (o *Owner) checkTools(ctx context.Context, d *Diagnosis) error {
	servers, err := o.CheckToolServers(ctx)
	for _, s := range servers {
		if s.IsDeclared() {
			d.add("tools", Fine, "%s declares functions; the process that runs them is trusted to ask first", s.Name)
		} else if len(s.Problems) > 0 {
			d.add("tools", Failure, "%s: %s", s.Name, strings.Join(s.Problems, "; "))
		} else {
			d.add("tools", Fine, "%s answers, and offers what you confirmed", s.Name)
		}
		if f := s.Failure; f != nil && o.node.Now().Sub(f.Time) < 24*time.Hour {
			d.add("tools", Warning, "a call of %s failed at %s: %s", f.Tool, f.Time.Format(time.RFC3339), f.Why)
		}
	}
	return err
}

func (o *Owner) checkAgents(d *Diagnosis) error {
	agents, err := o.Agents()
	for _, a := range append(agents, registry.Agent{Agent: gate.Agent{Name: registry.LocalAgent}}) {
		p := Promises{a.Name, a.Mediated, a.Guarded, ThroughPeer, ThroughPeer, Holds}
		if d.Shadow {
			p.Action, p.Reasoning, p.Reviewed = Void, Void, Void
		} else if a.Mediated {
			p.Action, p.Reasoning, p.Reviewed = Holds, Holds, NotApplicable
		} else if a.Guarded {
			p.Action, p.Reasoning = Holds, GivenUp
			d.add("agents", Warning, "%s is guarded: an attacker whose text it reads can change what it says, "+
				"choose among the targets that you permitted, and write the content of what it sends", a.Name)
		}
		d.Agents = append(d.Agents, p)
	}
	d.add("agents", Warning, "an agent with an unmediated shell under this account can read the owner's token and confirm what it likes. "+
		"To prevent that, run the peer under its own user or in a container, and give the agent only its own token and the API's URL")
	return err
}
