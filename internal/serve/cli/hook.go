package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/tiers"
)

type hookFlags struct {
	tiers.Scope
	join, requests bool
	onlyFor        string
}

func hookCommand(e *env) *cobra.Command {
	var (
		f        hookFlags
		patience time.Duration
		verbose  bool
	)
	cmd := &cobra.Command{
		Use: "hook", Short: "Report a host's event, read from standard input",
		Long: "Reports the owner's latest request, or the output of one of the agent's own tools, for the pane and the\n" +
			"lineage. Both are the host's word and grant no trust, unless prompts are requests. \"peer setup\" makes the host run it.\n\n" +
			"A host obeys what its hooks print and how they exit, so this prints nothing and always succeeds.",
		RunE: func(*cobra.Command, []string) error {
			ctx, cancel := context.WithTimeout(e.ctx, patience)
			defer cancel()
			// An env of its own can be abandoned, even while it holds the home.
			quiet := &env{ctx: ctx, stdin: e.stdin, stdout: io.Discard, stderr: io.Discard, home: e.home}
			_, err := wait.Interruptible(quiet.ctx, func() (any, error) { return nil, reportEvent(quiet, f) })
			if !verbose {
				return nil
			}
			return err
		},
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil }) // exit code 2 would block the user's prompt
	cmd.Flags().StringVar(&f.Namespace, "namespace", "", "the namespace given to \"peer mcp\"")
	cmd.Flags().StringVar(&f.Subject, "subject", "", "the subject given to \"peer mcp\"")
	cmd.Flags().BoolVar(&f.join, "join", false, "the host also runs this before each call, so that the call can be joined to its session")
	cmd.Flags().BoolVar(&f.requests, "prompts-as-requests", false, "make each prompt that the user typed a request, as the owner or with $WITAN_FRONT_END_TOKEN")
	cmd.Flags().StringVar(&f.onlyFor, "only-for", "", "make requests only of the `PEER` with this id or URL")
	cmd.Flags().DurationVar(&patience, "timeout", hosts.HookPatience, "drop the report after this long")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "fail aloud, to find out why reports do not arrive")
	return cmd
}

func reportEvent(e *env, f hookFlags) (err error) {
	defer func() {
		if failure := recover(); failure != nil { // a panic exits with 2 as well
			err = fmt.Errorf("%v", failure)
		}
	}()
	input, err := e.readFile("-", hosts.MaxEvent)
	if err != nil {
		_, _ = io.Copy(io.Discard, e.stdin) // spare the host a broken pipe
		return err
	}
	report, err := hosts.ParseEvent(input)
	var step hosts.Step
	if f.join {
		step = hosts.ParseStep(e.ctx, input)
	}
	if err != nil || report.Text == "" && step.Session == "" {
		return err
	}
	if hosts.ForAnotherScope(input, f.Scope) {
		return errors.New("this project's own hooks report to another namespace or subject, so this one stays out of it")
	}
	defer func() { err = errors.Join(err, e.release()) }()
	url := os.Getenv("WITAN_URL")
	if dir, err := e.dir(); url == "" && (err != nil || !dir.Used()) {
		return cmp.Or(err, fmt.Errorf("there is no peer in %s yet", dir))
	}
	client, err := agentClient(e, url, f.Namespace, false)
	if err != nil {
		return err
	}
	if step.Session == "" {
		_, err = api.Report.Call(e.ctx, client, api.HostReport{Text: report.Text, Source: report.Source, Namespace: f.Namespace, Subject: f.Subject, Session: report.Session})
		return err
	}
	session, err := api.Announce.Call(e.ctx, client, api.HostAnnouncement{
		Announcement: keeper.Announcement{Session: step.Session, Call: step.Call, Prompt: step.Prompt.ID, Text: step.Prompt.Shown()},
		Namespace:    f.Namespace, Subject: f.Subject,
	})
	if err != nil || !f.requests || session.Requested || step.Prompt.ID == "" || step.Prompt.Text == "" {
		return err
	}
	return f.request(e, url, session, step.Prompt)
}

// request makes a prompt a request. The agent's token has only said whom it is for.
func (f hookFlags) request(e *env, url string, session api.HostSession, prompt hosts.Prompt) error {
	if f.onlyFor != "" {
		if peer, err := whichPeer(e); err != nil || peer != f.onlyFor {
			return cmp.Or(err, hint.With(errors.New("this project's prompts were made requests for another peer"), "to agree for yours, run peer setup with --prompts-as-requests"))
		}
	}
	client := &api.Client{URL: url, Token: strings.TrimSpace(os.Getenv("WITAN_FRONT_END_TOKEN"))}
	if url == "" {
		client = e.session.Owner()
	} else if client.Token == "" {
		return hint.With(errors.New("a request to a peer at a URL needs a front end's token in WITAN_FRONT_END_TOKEN"), "its owner issues one with: peer front-end add NAME")
	}
	_, err := api.Request.Call(e.ctx, client, api.NewRequest{
		Agent:        session.Agent,
		Conversation: api.Conversation{Conversation: session.Conversation, Namespace: f.Namespace, Subject: f.Subject},
		Request:      gate.Request{ID: prompt.ID, Text: prompt.Text, Pasted: prompt.Pasted},
	})
	return err
}
