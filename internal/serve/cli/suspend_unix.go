//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// beforeSuspending makes Ctrl-Z call letGo first, so that a suspended process holds
// no home. A second Ctrl-Z does not wait for it. Call it at most once in a process.
func (e *env) beforeSuspending(letGo func() (resume func())) {
	if session, _ := unix.Getsid(0); !e.ownsProcess || session == syscall.Getpgrp() {
		return // with no shell above it to resume a process, the system ignores Ctrl-Z
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		for s := range signals {
			if s == syscall.SIGTSTP {
				e.suspend(letGo, signals)
			}
		}
	}()
}

func (e *env) suspend(letGo func() (resume func()), signals <-chan os.Signal) {
	released := make(chan func(), 1)
	go func() { released <- letGo() }()
	// A process that has handled SIGTSTP cannot get its default action back in Go.
	stop := func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may signal itself
		for s := range signals {
			if s == syscall.SIGCONT {
				return
			}
		}
	}
	for wanted, slow := true, time.After(time.Second); ; {
		select {
		case <-slow:
			e.notef("finishing what holds the home before suspending; press Ctrl-Z again to suspend now, which keeps others out of it")
		case s := <-signals:
			if s == syscall.SIGTSTP && wanted {
				stop()
			}
			wanted = s == syscall.SIGTSTP && !wanted // a script above this process may have been suspended and resumed already
		case resume := <-released:
			if wanted {
				stop()
			}
			resume()
			return
		}
	}
}
