package cli

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/project"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
)

// unsentAt returns the folder that the hooks and the server of one place share, when their host works in dir.
// It goes by their flags and variables alone, since the peer may be out of reach.
func unsentAt(place hosts.Place, url, dir string) hosts.Unsent {
	if place.Home == "" { // a peer at a URL, and a user with no folder of their own
		return ""
	}
	var repository string
	if place.ByProject {
		repository, _ = project.Root(dir)
	}
	token := strings.TrimSpace(os.Getenv("WITAN_TOKEN"))
	return hosts.UnsentIn(home.Dir(place.Home).Path(home.UnsentDir), url, token, place.Namespace, place.Subject, repository)
}

// A reporter tells the peer what a host has said of its agent in one scope.
type reporter struct {
	client             *api.Client
	namespace, subject string
	unsent             hosts.Unsent
}

func (r reporter) send(ctx context.Context, report hosts.Report) (err error) {
	switch {
	case report.Fork != hosts.Fork{}:
		_, err = api.ReportFork.Call(ctx, r.client, api.HostFork{Fork: keeper.Fork(report.Fork), Namespace: r.namespace, Subject: r.subject})
	case report.Text != "":
		_, err = api.Report.Call(ctx, r.client, api.HostReport{
			Text: report.Text, Sources: report.Sources, Session: report.Session, Namespace: r.namespace, Subject: r.subject,
		})
	}
	return err
}

// catchUp delivers what earlier hooks could not.
func (r reporter) catchUp(ctx context.Context) error {
	return r.unsent.Deliver(func(report hosts.Report) error {
		err := r.send(ctx, report)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status == http.StatusUnprocessableEntity {
			return nil // it will never be taken, and must not hold up every later call
		}
		return err
	})
}
