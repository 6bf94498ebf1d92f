package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
)

// env is what one run of a command works with.
type env struct {
	ctx            context.Context // ends on SIGINT or SIGTERM
	stdin          io.Reader
	stdout, stderr io.Writer

	home      string
	json, yes bool

	began       bool // the arguments were accepted
	welcomed    bool // by "peer up", which may start again after a suspension
	ownsProcess bool // and so its signals
	session     *attach.Session
	answers     *bufio.Reader
	printed     func(any) // see Observe
}

func (e *env) dir() (home.Dir, error) { return home.Locate(e.home) }

// attach returns the command's session with its home.
func (e *env) attach() (*attach.Session, error) {
	if e.session == nil {
		dir, err := e.dir()
		if err != nil {
			return nil, err
		}
		e.session = &attach.Session{Dir: dir, Waiting: func() { e.notef("waiting for another command that is using %s", dir) }}
		e.session.Holding = sync.OnceFunc(func() { e.beforeSuspending(e.session.Yield) })
	}
	return e.session, nil
}

// call runs an operation as the owner.
func call[In, Out any](e *env, op api.Op[In, Out], in In) (out Out, err error) {
	session, err := e.attach()
	if err != nil {
		return out, err
	}
	return op.Call(e.ctx, session.Owner(), in)
}

// attachForAgent is attach for a process that serves an agent, and so never holds the home itself.
func (e *env) attachForAgent() (*attach.Session, error) {
	session, err := e.attach()
	if err != nil {
		return nil, err
	}
	session.ForAgent = true
	return session, session.Detach()
}

// lend gives a background peer this process's values of variables that the command is about to name.
func (e *env) lend(names ...string) error {
	session, err := e.attach()
	if err != nil {
		return err
	}
	session.Lends = names
	return session.Detach() // they are lent on connecting
}

// needPeer attaches to a peer that exists, so that a job with a mistyped path
// or a moved home does not make an empty one and report success.
func (e *env) needPeer() error {
	session, err := e.attach()
	if err == nil && !session.Dir.Used() {
		err = hint.With(fmt.Errorf("there is no peer in %s", session.Dir), "name its home with --home or WITAN_HOME, or start one with: peer up")
	}
	return err
}

// release lets other processes have the home. Do so before anything that can
// wait on a person or a pipe; the helpers that print and ask already do.
func (e *env) release() error {
	if e.session == nil {
		return nil
	}
	return e.session.Detach()
}

// orEnv returns value, or the environment variable if value is empty.
func orEnv(value, name string) string {
	if value == "" {
		return os.Getenv(name)
	}
	return value
}
