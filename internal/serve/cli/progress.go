package cli

import (
	"fmt"
	"time"
)

// progress reports on standard error: on one line at a terminal, and
// otherwise at most once a second.
type progress struct {
	e       *env
	verb    string
	shown   time.Time
	inPlace bool
}

func (e *env) progress(verb string) *progress {
	return &progress{e: e, verb: verb, inPlace: isTerminal(e.stderr)}
}

func (p *progress) set(state string) {
	switch {
	case p.inPlace:
		fmt.Fprintf(p.e.stderr, "\r%s: %s", p.verb, state)
	case time.Since(p.shown) > time.Second:
		fmt.Fprintf(p.e.stderr, "%s: %s\n", p.verb, state)
	default:
		return
	}
	p.shown = time.Now()
}

func (p *progress) done() {
	if p.inPlace && !p.shown.IsZero() {
		fmt.Fprintln(p.e.stderr)
	}
}
