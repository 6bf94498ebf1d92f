// Package review holds the automatic reviewers (a command of the owner's, or a
// model), the model as quarantined reader, and the means to measure a reviewer.
package review

import (
	"errors"
	"strings"
	"time"

	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
)

// Spec describes a reviewer: a Command or a Model.
type Spec struct {
	Name    string        `json:"name"`
	Command *Command      `json:"command,omitempty"`
	Model   *llm.Endpoint `json:"model,omitempty"`
}

// Command is a program that reads a pane as JSON and prints a verdict.
type Command struct {
	Line    string        `json:"line" doc:"Run by the shell."`
	Dir     string        `json:"dir,omitempty"`
	Env     []string      `json:"env,omitempty" doc:"NAME=VALUE, or a NAME to pass on from the peer's environment."`
	Timeout time.Duration `json:"timeout_ns,omitempty" doc:"In nanoseconds."`
}

// Variables names what the reviewer needs from the peer's environment.
func (s Spec) Variables() []string {
	switch {
	case s.Model != nil:
		return s.Model.Variables()
	case s.Command != nil:
		return child.Passed(s.Command.Env)
	}
	return nil
}

// Open returns the reviewer. It runs nothing and contacts nobody.
func (s Spec) Open() (r keeper.NamedReviewer, err error) {
	r.Name = s.Name
	switch {
	case (s.Command == nil) == (s.Model == nil):
		return r, errors.New("a reviewer is a command or a model, and not both")
	case s.Model != nil:
		client, err := llm.New(*s.Model)
		r.Role, r.Model, r.Reviewer = decide.Model, s.Model.Model, model{client}
		return r, err
	case strings.TrimSpace(s.Command.Line) == "":
		return r, errors.New("the command is empty")
	case s.Command.Timeout < 0:
		return r, errors.New("the time-out must be positive")
	}
	r.Role, r.Reviewer = decide.Command, command{*s.Command, make(chan struct{}, maxCommands)}
	return r, nil
}
