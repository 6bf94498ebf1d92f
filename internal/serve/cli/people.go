package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/console"
)

func init() { register(groupPeer, peopleCommand) }

func peopleCommand(e *env) *cobra.Command {
	named := func(use, short string, run func(api.Named) error) *cobra.Command {
		return &cobra.Command{
			Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return run(api.Named{Name: args[0]}) },
		}
	}
	invite := personCommand("invite", "Invite a colleague, and print the link that signs them in", func(p people.Person) error {
		return printInvitation(e, api.InvitePerson, completed(p, people.Person{Role: people.Reader}))
	})
	invite.Long = "Invite a colleague, by default as a reader of the default namespace. A reviewer can also add, correct\n" +
		"and decide there. An owner can do all that you can, and so can run commands on this machine."
	invite.Example = "  peer people invite Dana --role reviewer --namespace support"
	return parent("people", "Let colleagues use the console, each under their own name", invite,
		personCommand("change", "Change a colleague's role or namespaces", func(p people.Person) error { return changePerson(e, p) }),
		&cobra.Command{
			Use: "list", Short: "List who may use the console", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return listPeople(e) },
		},
		named("link", "Print a new link for a colleague, in place of any unused one", func(in api.Named) error {
			return printInvitation(e, api.ReinvitePerson, in)
		}),
		named("sign-out", "End all of a person's sign-ins and unused links", func(in api.Named) error {
			return printPerson(e, api.SignOutPerson, in, "%s is signed out everywhere.\n")
		}),
		named("remove", "End a colleague's access", func(in api.Named) error {
			return printPerson(e, api.RemovePerson, in, "Removed %s. What they decided stands.\n")
		}))
}

func personCommand(use, short string, run func(people.Person) error) *cobra.Command {
	var p people.Person
	cmd := &cobra.Command{
		Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if p.Name = args[0]; p.Role != "" && !p.Is(people.Reader) {
				return usagef("--role is reader, reviewer or owner")
			}
			return run(p)
		},
	}
	cmd.Flags().StringVar((*string)(&p.Role), "role", "", "reader, reviewer or owner")
	cmd.Flags().StringSliceVar(&p.Namespaces, "namespace", nil, "a namespace in which a reader or a reviewer has that role; name them all")
	return cmd
}

// completed takes from old what the flags left out.
func completed(p, old people.Person) people.Person {
	if p.Role = cmp.Or(p.Role, old.Role); p.Role != people.Owner && p.Namespaces == nil {
		if p.Namespaces = old.Namespaces; p.Namespaces == nil {
			p.Namespaces = []string{keeper.DefaultNamespace}
		}
	}
	return p
}

func changePerson(e *env, p people.Person) error {
	if p.Role == "" && p.Namespaces == nil {
		return usagef("say what to change, with --role or --namespace")
	}
	everyone, err := call(e, api.People, api.None{})
	if err != nil {
		return err
	}
	old := people.Person{Role: people.Reader} // the peer says that there is no such person
	if i := slices.IndexFunc(everyone, func(l people.Listed) bool { return strings.EqualFold(l.Name, p.Name) }); i >= 0 {
		old = everyone[i].Person
	}
	return printPerson(e, api.ChangePerson, completed(p, old), "Changed %s.\n")
}

func printPerson[In any](e *env, op api.Op[In, people.Person], in In, format string) error {
	p, err := call(e, op, in)
	if err != nil {
		return err
	}
	return e.print(p, func(w io.Writer) { fmt.Fprintf(w, format, p) })
}

func printInvitation[In any](e *env, op api.Op[In, console.Invitation], in In) error {
	invitation, err := call(e, op, in)
	if err != nil {
		return err
	}
	return e.print(invitation, func(w io.Writer) {
		e.notef("Send this link privately to %s. It signs in one browser, until %s.", invitation.Person, localTime(invitation.Expires))
		for _, warning := range invitation.Warnings {
			e.notef("%s", warning)
		}
		fmt.Fprintln(w, invitation.URL)
	})
}

func listPeople(e *env) error {
	everyone, err := call(e, api.People, api.None{})
	if err != nil {
		return err
	}
	return e.print(everyone, func(w io.Writer) {
		rows := [][]string{{"NAME", "ROLE", "NAMESPACES", "BROWSERS", "LAST SEEN", "UNUSED LINK EXPIRES"}}
		for _, p := range everyone {
			seen, link := "-", "-"
			if len(p.SignIns) > 0 {
				seen = localTime(p.SignIns[0].Seen)
			}
			if !p.Invited.IsZero() {
				link = localTime(p.Invited)
			}
			rows = append(rows, []string{p.Name, string(p.Role), cmp.Or(strings.Join(p.Namespaces, ", "), "all"), strconv.Itoa(len(p.SignIns)), seen, link})
		}
		table(w, rows...)
	})
}
