package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/wait"
)

type hookFlags struct {
	hosts.Place
	server                string
	join, allow, requests bool
	onlyFor               string
}

func hookCommand(e *env) *cobra.Command {
	var (
		f        hookFlags
		patience time.Duration
		verbose  bool
	)
	cmd := &cobra.Command{
		Use: "hook", Short: "Answer a host's event, read from standard input",
		Long: "Adds trusted memory to the agent's context at a session's start and at each prompt, and tells the owner what waits.\n" +
			"It also reports the owner's latest request, and what the agent read with its own tools, for the pane and the lineage.\n" +
			"Both are the host's word and grant no trust, unless prompts are requests. \"peer setup\" makes the host run it.\n\n" +
			"A host obeys how its hooks exit, so this always succeeds. If it fails or is late, it adds nothing,\n" +
			"and what the agent read is reported before the agent's next call.",
		RunE: func(*cobra.Command, []string) error {
			ctx, cancel := context.WithTimeout(e.ctx, patience)
			defer cancel()
			// An env of its own can be abandoned, even while it holds the home.
			h := &hook{hookFlags: f, env: &env{ctx: ctx, stdin: e.stdin, stdout: io.Discard, stderr: io.Discard, home: e.home}}
			_, err := wait.Interruptible(ctx, func() (any, error) { return nil, h.run() })
			if answer := h.answer.Load(); answer != nil {
				fmt.Fprint(e.stdout, *answer)
			}
			if owed := h.owed.Load(); owed != nil {
				err = errors.Join(err, owed.unsent.Keep(owed.report))
			}
			if !verbose {
				return nil
			}
			return err
		},
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil }) // exit code 2 would block the user's prompt
	cmd.Flags().StringVar(&f.Namespace, "namespace", "", "the namespace given to \"peer mcp\"")
	cmd.Flags().StringVar(&f.Subject, "subject", "", "the subject given to \"peer mcp\"")
	cmd.Flags().BoolVar(&f.ByProject, "by-project", false, "take the namespace from the repository that the host works in, as \"peer mcp --by-project\" does")
	cmd.Flags().StringVar(&f.server, "server", hosts.FirstServer, "the `NAME` of this peer among the host's MCP servers")
	cmd.Flags().BoolVar(&f.allow, "allow", false, "tell the host to run the memory tools unasked")
	cmd.Flags().BoolVar(&f.join, "join", false, "the host also runs this before each call, so that the call can be joined to its session")
	cmd.Flags().BoolVar(&f.requests, "prompts-as-requests", false, "make each prompt that the user typed a request, as the owner or with $WITAN_FRONT_END_TOKEN")
	cmd.Flags().StringVar(&f.onlyFor, "only-for", "", "make requests only of the `PEER` with this id or URL")
	cmd.Flags().DurationVar(&patience, "timeout", hosts.HookPatience, "give up after this long")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "fail aloud, to find out why a hook does nothing")
	return cmd
}

// A hook is one run of the command.
type hook struct {
	hookFlags
	*env
	// answer is what to print, even if the rest is abandoned.
	answer atomic.Pointer[string]
	// owed is set until the peer has the event's report.
	owed atomic.Pointer[owedReport]

	url    string
	client *api.Client // the agent's
}

type owedReport struct {
	report hosts.Report
	unsent hosts.Unsent
}

func (h *hook) run() (err error) {
	defer func() {
		if failure := recover(); failure != nil { // a panic exits with 2 as well
			err = fmt.Errorf("%v", failure)
		}
	}()
	input, err := h.readFile("-", hosts.MaxEvent)
	if err != nil {
		_, _ = io.Copy(io.Discard, h.stdin) // spare the host a broken pipe
		return err
	}
	event, err := hosts.Parse(input, h.server)
	if err != nil {
		return err
	}
	if h.allow && event.AsksForMemory() && !event.MayBeDenied(h.ctx) { // which is a setting, and so does not wait for the peer
		h.answer.Store(new(event.Render(hosts.Answer{Allow: true})))
	}
	var step hosts.Step
	if h.join {
		step = event.Step(h.ctx)
	}
	report, recall, tells := event.Report(h.join), event.Recall(), event.TellsOwner()
	if report.Text == "" && report.Fork.Session == "" && step.Session == "" && recall.Session == "" && !tells {
		return nil
	}
	defer func() { err = errors.Join(err, h.release()) }()
	if err := h.locate(event); err != nil {
		return err
	}
	if step.Session != "" { // its announcement says the same
		report = hosts.Report{}
	}
	if err := h.report(event, report); err != nil {
		return err
	}
	if step.Session != "" {
		var delegated bool
		if delegated, err = h.announce(step); delegated {
			recall.Subagent = step.Task
		}
	}
	if err != nil || recall.Session == "" && !tells {
		return err
	}
	answer, err := h.ask(event.ID, recall, tells)
	if err == nil {
		answer.Context = event.Relay(answer.Context)
		h.answer.Store(new(event.Render(answer)))
	}
	return err
}

// locate finds the peer that the host's server works with, and asks it nothing.
func (h *hook) locate(event hosts.Event) error {
	h.url = os.Getenv("WITAN_URL")
	dir, err := h.dir()
	if h.url == "" && (err != nil || !dir.Used()) {
		return cmp.Or(err, fmt.Errorf("there is no peer in %s yet", dir))
	}
	unnamed, _ := home.Locate("") // with none, every server names its home
	h.Home = string(dir)
	return event.CheckPlace(h.Place, string(unnamed))
}

// report connects to that peer, and delivers a report after any that earlier hooks left.
func (h *hook) report(event hosts.Event, report hosts.Report) (err error) {
	unsent := unsentAt(h.Place, h.url, event.Dir())
	h.owed.Store(&owedReport{report, unsent})
	if h.ByProject && h.Namespace == "" {
		if h.Namespace, err = projectNamespace(h.env, event.Dir()); err != nil {
			return err
		}
	}
	if h.client, err = agentClient(h.env, h.url, h.Namespace, false); err != nil {
		return err
	}
	r := reporter{h.client, h.Namespace, h.Subject, unsent}
	if err = r.catchUp(h.ctx); err == nil {
		err = r.send(h.ctx, report)
	}
	if err == nil {
		h.owed.Store(nil)
	}
	return err
}

// ask fetches the answer to an event, unless another of the host's hooks has taken it on.
func (h *hook) ask(event string, recall hosts.Recall, tells bool) (answer hosts.Answer, err error) {
	turn, err := api.First.Call(h.ctx, h.client, api.HostEvent{Event: event, Namespace: h.Namespace, Subject: h.Subject})
	if err != nil || !turn.First {
		return answer, err
	}
	if tells && h.url == "" { // a count depends on untrusted text, so only the owner's token gets one
		status, err := call(h.env, api.Status, api.None{})
		if err != nil {
			return answer, err
		}
		answer.Notice = h.notice(status.Waiting)
	}
	if recall.Session == "" {
		return answer, nil
	}
	// This comes last, since what it returns is recorded as given.
	given, err := api.Context.Call(h.ctx, h.client, api.ContextQuery{
		Prompt:    keeper.Prompt{Session: recall.Session, Subagent: recall.Subagent, Text: recall.Prompt, Compacted: recall.Compacted},
		Namespace: h.Namespace, Subject: h.Subject,
	})
	answer.Context = given.Text
	return answer, err
}

func (h *hook) notice(waiting int) string {
	if waiting == 0 {
		return ""
	}
	command := "peer review"
	if usual, _ := home.Usual(); h.Home != string(usual) {
		command += " --home " + hosts.Quote(h.Home)
	}
	return fmt.Sprintf("Witan has %s waiting for your review. In a terminal, run: %s", count(waiting, "item"), command)
}

// announce reports whether the step's prompt was an agent's task for a subagent.
func (h *hook) announce(step hosts.Step) (delegated bool, err error) {
	session, err := api.Announce.Call(h.ctx, h.client, api.HostAnnouncement{
		Announcement: keeper.Announcement{
			Session: step.Session, Unsure: step.Unsure, Call: step.Call, Prompt: step.Prompt.ID, Text: step.Prompt.Shown(), Task: step.Task,
		},
		Namespace: h.Namespace, Subject: h.Subject,
	})
	if err != nil || !h.requests || session.Requested || step.Prompt.ID == "" || step.Prompt.Text == "" {
		return session.Delegated, err
	}
	return false, h.request(session, step.Prompt)
}

// request makes a prompt a request. The agent's token has only said whom it is for.
func (h *hook) request(session api.HostSession, prompt hosts.Prompt) error {
	if h.onlyFor != "" {
		if peer, err := whichPeer(h.env); err != nil || peer != h.onlyFor {
			return cmp.Or(err, hint.With(errors.New("this project's prompts were made requests for another peer"), "to agree for yours, run peer setup with --prompts-as-requests"))
		}
	}
	client := &api.Client{URL: h.url, Token: strings.TrimSpace(os.Getenv("WITAN_FRONT_END_TOKEN"))}
	if h.url == "" {
		client = h.session.Owner()
	} else if client.Token == "" {
		return hint.With(errors.New("a request to a peer at a URL needs a front end's token in WITAN_FRONT_END_TOKEN"), "its owner issues one with: peer front-end add NAME")
	}
	_, err := api.Request.Call(h.ctx, client, api.NewRequest{
		Agent:        session.Agent,
		Conversation: api.Conversation{Conversation: session.Conversation, Namespace: h.Namespace, Subject: h.Subject},
		Request:      gate.Request{ID: prompt.ID, Text: prompt.Text, Pasted: prompt.Pasted},
	})
	return err
}
