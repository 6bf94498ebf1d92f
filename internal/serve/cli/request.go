package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/textfile"
)

func init() { register(groupAgents, requestCommand, frontEndCommand) }

func requestCommand(e *env) *cobra.Command {
	var (
		in         api.NewRequest
		pastedFile string
		url        string
	)
	cmd := &cobra.Command{
		Use: "request TEXT --agent NAME --conversation ID", Short: "Tell the peer what you have asked of an agent", Args: cobra.ExactArgs(1),
		Long: "Begins a task. Until the conversation's next request, a target that TEXT names needs no review.\n" +
			"TEXT must be your own words; give anything that you copied from elsewhere with --pasted. \"-\" is standard input.\n" +
			"With --url, it is sent with the front end's token in WITAN_FRONT_END_TOKEN.",
		Example: "  peer request \"Mail the minutes to ana@example.com\" --agent assistant --conversation c1 --tools send_email",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Text, err = typedText(e, args[0]); err != nil {
				return err
			}
			if pastedFile != "" {
				data, err := e.readFile(pastedFile, maxPasted)
				if err != nil {
					return err
				}
				text, err := textfile.Decode(data)
				if in.Pasted = strings.TrimSpace(in.Pasted + "\n" + text); err != nil {
					return fmt.Errorf("%s: %w", pastedFile, err)
				}
			}
			client := &api.Client{URL: url, Token: strings.TrimSpace(os.Getenv("WITAN_FRONT_END_TOKEN"))}
			if url == "" {
				session, err := e.attach()
				if err != nil {
					return err
				}
				client = session.Owner()
			}
			task, err := api.Request.Call(e.ctx, client, in)
			if err != nil {
				return err
			}
			if task.Warning != "" {
				e.notef("warning: %s", task.Warning)
			}
			return e.print(task, func(w io.Writer) {
				if fmt.Fprintln(w, "Recorded as", task.Request); task.Tools != nil {
					fmt.Fprintln(w, "Tools with effects that it may use unasked:", cmp.Or(strings.Join(task.Tools, ", "), "none"))
				}
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.Agent, "agent", "", "the agent that is asked")
	f.StringVar(&in.Conversation.Conversation, "conversation", "", "the id of its conversation")
	f.StringVar(&in.Namespace, "namespace", "", "that conversation's namespace (default: the agent's first)")
	f.StringVar(&in.Subject, "subject", "", "that conversation's subject")
	f.StringVar(&in.Pasted, "pasted", "", "`TEXT` that came with the request and that you did not write; it names nothing")
	f.StringVar(&pastedFile, "pasted-file", "", "the same, from a `FILE`")
	f.StringSliceVar(&in.Tools, "tools", nil, "the only tools with effects that the task may use unasked; --tools= is none")
	f.StringVar(&url, "url", "", "use the peer whose API is at this URL, and no home")
	_ = cmd.MarkFlagRequired("agent") // it fails only for a flag that is not there
	_ = cmd.MarkFlagRequired("conversation")
	return cmd
}

func frontEndCommand(e *env) *cobra.Command {
	var in api.NewFrontEnd
	add := &cobra.Command{
		Use: "add NAME", Short: "Register a front end and print its token", Args: cobra.ExactArgs(1),
		Long: "A front end is the program that carries a user's words to an agent. Its token can make requests, and\n" +
			"nothing else. Whatever a request names gains authority, so keep the token from every model and tool.",
		RunE: func(_ *cobra.Command, args []string) error {
			in.Name = args[0]
			return issueToken(e, api.AddFrontEnd, in)
		},
	}
	add.Flags().StringSliceVar(&in.Agents, "agent", nil, "an agent that it may make requests of (default: all)")
	cmd := parent("front-end", "Issue, list, rotate and revoke front ends' tokens", add, rotateCommand(e), revokeTokenCommand(e), enableAgentsCommand(e),
		&cobra.Command{
			Use: "list", Short: "List the front ends", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return listFrontEnds(e) },
		})
	cmd.Aliases = []string{"frontend"}
	return cmd
}

func listFrontEnds(e *env) error {
	all, err := call(e, api.FrontEnds, api.None{})
	if err != nil {
		return err
	}
	return e.print(all, func(w io.Writer) {
		if len(all) == 0 {
			e.notef("No front end has a token. Issue one with: peer front-end add NAME")
			return
		}
		rows := [][]string{{"NAME", "AGENTS", "TOKEN ISSUED", "STATE"}}
		for _, f := range all {
			rows = append(rows, []string{f.Name, cmp.Or(strings.Join(f.Serves, ", "), "all"), f.Issued.Local().Format(time.DateTime), suspension(f.Suspended)})
		}
		table(w, rows...)
	})
}
