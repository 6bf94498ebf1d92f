package wrap

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/witan/witan/internal/extern/child"
)

// process is an mcp.Connection to a child. Unlike the SDK's CommandTransport it
// skips the banners that many servers print, gives up on a child that stops
// reading, and says how the child ended.
type process struct {
	stdin   io.WriteCloser
	stdout  *os.File
	lines   *bufio.Scanner
	writing sync.Mutex
	noise   *noise

	kill   context.CancelFunc
	exited chan struct{}
	ending error // set before exited is closed
}

func startProcess(spec Spec, noise *noise) (_ *process, err error) {
	ctx, kill := context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			kill()
			err = fmt.Errorf("the server cannot be started: %w", err)
		}
	}()
	cmd, err := child.Command(ctx, spec.Command, spec.Dir, spec.Env)
	if err != nil {
		return nil, err
	}
	p := &process{noise: noise, kill: kill, exited: make(chan struct{})}
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// Wait would close a StdoutPipe, and lose an answer sent just before exiting.
	var childsEnd *os.File
	if p.stdout, childsEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer childsEnd.Close()
	cmd.Stdout, cmd.Stderr = childsEnd, noise
	if err := cmd.Start(); err != nil {
		p.stdout.Close()
		return nil, err
	}
	p.lines = bufio.NewScanner(p.stdout)
	p.lines.Buffer(nil, maxMessage)
	go func() {
		_ = cmd.Wait()
		_ = cmd.Cancel() // whatever it left running
		p.ending = noise.words.Explain(fmt.Errorf("the server ended (%s)", cmd.ProcessState), child.Values(spec.Env)...)
		close(p.exited)
	}()
	return p, nil
}

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		if message, err := jsonrpc.DecodeMessage(p.lines.Bytes()); err == nil {
			return message, nil
		}
		// The SDK will not decode a deep message, and its caller would wait for the time-out.
		if err := jsonLimits.Check(p.lines.Bytes()); err != nil && bytes.HasPrefix(p.lines.Bytes(), []byte("{")) {
			return nil, refusedAnswer(err)
		}
		fmt.Fprintf(&p.noise.words, "%s\n", p.lines.Bytes())
		if err := p.noise.message(len(p.lines.Bytes())); err != nil {
			return nil, err
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, p.stop()
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() {
		p.writing.Lock()
		defer p.writing.Unlock()
		if ctx.Err() != nil {
			return // a call cancelled while it queued must not run
		}
		_, err := p.stdin.Write(append(line, '\n'))
		written <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-written:
		if err != nil {
			return p.stop()
		}
		return nil
	}
}

// stop ends the child, gently at first, and says how it ended.
func (p *process) stop() error {
	p.stdin.Close()
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	<-p.exited
	return p.ending
}

func (p *process) Close() error {
	_ = p.stop()
	p.kill()
	p.stdout.Close()
	return nil
}

func (p *process) SessionID() string { return "" }
