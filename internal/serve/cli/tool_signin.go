package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
)

func signInFlags(f *pflag.FlagSet, o *wrap.OAuth) {
	f.StringVar(&o.ClientID, "client-id", "", "sign in as the OAuth client with this `ID`, if the server does not let the peer register")
	f.StringVar(&o.SecretEnv, "client-secret-env", "", "the `NAME` of the variable that holds that client's secret")
	f.StringVar(&o.Redirect, "redirect", "", "the loopback `URL` that the browser returns to after a sign-in (default: a free port)")
	f.StringSliceVar(&o.Scopes, "scope", nil, "ask for this OAuth `SCOPE`, in place of those that the server names")
}

func toolSignInCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "sign-in SERVER", Short: "Sign in to a wrapped server again, in your browser", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			server, err := existingServer(e, args[0])
			if err == nil {
				err = e.lend(server.Spec.Variables()...)
			}
			if err == nil {
				err = signIn(e, args[0], server.Spec)
			}
			if err != nil {
				return err
			}
			return e.print(api.Named{Name: args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Signed in to %s.\n", args[0]) })
		},
	}
}

// inspectSignedIn inspects a server, after a sign-in if it asks for one. Call
// tidy when done: it deletes the tokens unless the server was added.
func inspectSignedIn(e *env, in registry.ToolSource) (_ registry.ToolProposal, tidy func(), _ error) {
	proposal, err := call(e, api.InspectTools, in)
	if !errors.Is(err, wrap.ErrSignIn) {
		return proposal, func() {}, err
	}
	tidy = func() {
		// Even after an interrupt. If it fails, the peer deletes them later.
		_, _ = api.DiscardSignIns.Call(context.WithoutCancel(e.ctx), e.session.Owner(), api.Named{Name: in.Name})
	}
	if err := signIn(e, in.Name, in.Spec); err != nil {
		return proposal, tidy, err
	}
	if proposal, err = call(e, api.InspectTools, in); errors.Is(err, wrap.ErrSignIn) {
		err = hint.With(errors.New("the server refuses the sign-in that was just made"), "check its URL, and whether it needs a --scope or a --header")
	}
	return proposal, tidy, err
}

// signIn runs in this process, which is where the owner and their browser are,
// and hands the result to whichever holds the home.
func signIn(e *env, name string, spec wrap.Spec) error {
	if err := e.release(); err != nil {
		return err
	}
	shown := false
	grant, err := wrap.Authorize(e.ctx, spec, func(page string) {
		e.notef("Sign in to %s at this page. Waiting for your browser to come back…\n\n  %s\n", name, page)
		openBrowser(page)
		shown = true
	})
	switch {
	case err != nil && shown:
		return hint.With(err, "run the command again")
	case err != nil:
		return hint.With(err, "if the server takes a key, add it with --header; if it takes only registered clients, with --client-id")
	}
	_, err = call(e, api.KeepSignIn, api.SignedIn{Name: name, Spec: spec, Grant: grant})
	return err
}

// openBrowser does its best, since the owner has been shown the page's URL too.
func openBrowser(page string) {
	var cmd *exec.Cmd
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, page)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", page)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	default:
		cmd = exec.Command("xdg-open", page)
	}
	go func() { _ = cmd.Run() }()
}
