package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/text/visible"
)

func init() {
	page("reviewers", "permissions", people.Owner, user.reviewers)
	form("add-reviewer", people.Owner, user.addReviewer).slow = true
	form("remove-reviewer", people.Owner, user.removeReviewer)

	page("policy", "permissions", people.Owner, user.policy)
	form("set-policy", people.Owner, user.setPolicy)

	page("settings", "permissions", people.Owner, user.settings)
	form("set-setting", people.Owner, user.setSetting)
}

type reviewerRow struct{ Name, Kind, Runs string }

// reviewers leaves out variables and a URL's query, which may hold keys.
func (u user) reviewers(url.Values) (any, error) {
	specs, err := u.Reviewers()
	var rows []reviewerRow
	for _, s := range specs {
		if s.Model != nil {
			s.Model.URL, _, _ = strings.Cut(s.Model.URL, "?")
			rows = append(rows, reviewerRow{s.Name, "model", s.Model.String()})
		} else {
			rows = append(rows, reviewerRow{s.Name, "command", s.Command.Line})
		}
	}
	return rows, err
}

func (u user) addReviewer(r *http.Request) (outcome, error) {
	field := func(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }
	spec := review.Spec{Name: field("name")}
	if r.PostForm.Has("command") {
		spec.Command = &review.Command{Line: field("command")}
	} else {
		spec.Model = &llm.Endpoint{Model: field("model"), URL: field("url"), KeyEnv: field("key-env")}
	}
	err := u.AddReviewer(r.Context(), spec, true)
	if errors.Is(err, registry.ErrModel) {
		err = hint.With(err, "nothing was changed; check its name, its address and its key")
	}
	return outcome{Message: "Added.", Next: "reviewers"}, err
}

func (u user) removeReviewer(r *http.Request) (outcome, error) {
	return outcome{Message: "Removed. Its past verdicts stand.", Next: "reviewers"}, u.RemoveReviewer(r.PostFormValue("name"))
}

func (u user) policy(url.Values) (any, error) { return u.Policy() }

func (u user) setPolicy(r *http.Request) (outcome, error) {
	text := typed(r, "text")
	if r.PostFormValue("how") == "reset" {
		text = policy.Default().Text()
	}
	draft, err := owner.CheckPolicy(text)
	if err != nil || r.PostFormValue("how") == "check" {
		return outcome{Message: "The rules are valid. They are not yet in force.", Warnings: draft.Warnings}, err
	}
	if current, err := u.Policy(); err != nil {
		return outcome{}, err
	} else if current.Version != r.PostFormValue("version") {
		return outcome{}, errEditedMeanwhile
	}
	_, err = u.SetPolicy(text)
	return outcome{Message: "The policy is in force.", Next: "policy"}, err
}

type settingGroup struct {
	Name     string
	Settings []home.Entry
}

func (u user) settings(url.Values) (any, error) {
	entries, err := u.Settings("")
	var groups []settingGroup
	for _, e := range entries {
		if name, _, _ := strings.Cut(e.Key, "."); len(groups) == 0 || groups[len(groups)-1].Name != name {
			groups = append(groups, settingGroup{Name: name})
		}
		last := &groups[len(groups)-1]
		last.Settings = append(last.Settings, e)
	}
	return groups, err
}

func (u user) setSetting(r *http.Request) (outcome, error) {
	key, value := r.PostFormValue("key"), new(r.PostFormValue("value"))
	if r.PostForm.Has("reset") {
		value = nil
	} else if on, _ := home.Shadow.Parse(*value); on && key == home.Shadow.Key() {
		if ask, ok := unconfirmed(r, question{Title: "Turn shadow mode on?", Warnings: []string{"The gate will stop nothing until it is turned off."}, Yes: "Turn it on"}); ok {
			return ask, nil
		}
	}
	return outcome{Message: "Saved " + visible.Line(key, 0) + ".", Saved: true}, u.ChangeSetting(key, value)
}
