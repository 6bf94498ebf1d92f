package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/text/jsonline"
)

type command struct {
	Command
	slots chan struct{}
}

// Review gives a verdict only if the command prints that one word and succeeds.
// Were more allowed, a command that echoed the content would let it answer.
func (c command) Review(ctx context.Context, pane gate.Pane) (gate.Verdict, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return gate.Skip, ctx.Err()
	}
	timeout := cmp.Or(c.Timeout, defaultCommandTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	cmd, err := child.Command(ctx, child.Shell(c.Line), c.Dir, c.Env)
	if err != nil {
		return gate.Skip, err
	}
	stdout, stderr := &boundedBuffer{full: stop}, new(child.Tail)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(jsonline.Of(pane)+"\n"), stdout, stderr
	if err = cmd.Run(); err == nil {
		word := strings.TrimSpace(strings.TrimPrefix(stdout.text.String(), "\ufeff"))
		verdict := gate.Verdict(strings.ToLower(word))
		if pane.Allows(verdict) {
			return verdict, nil
		}
		err = fmt.Errorf("it printed %.80q, and not just accept, reject, skip, or replaces or duplicate and a related id", child.Redact(word, child.Values(c.Env)...))
	}
	return gate.Skip, stderr.Explain(fmt.Errorf("the command failed: %w", cmp.Or(context.Cause(ctx), err)), child.Values(c.Env)...)
}

var errVerbose = errors.New("it printed far more than a verdict")

type boundedBuffer struct {
	text bytes.Buffer
	full context.CancelCauseFunc
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxAnswer {
		b.full(errVerbose)
		return 0, errVerbose
	}
	return b.text.Write(p)
}
