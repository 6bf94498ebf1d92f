package keeper

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/files"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// gather adds the options that would pass a call, and reports whether it would still ask.
func (t *txn) gather(options map[string]*option, tool Tool, e local.Entry) (asks bool) {
	call, meets := &shadowed{conversation: e.Conversation}, map[*need][]Suggestion{}
	var needs []*need
	hopeless := e.Reason != "" // there was a doubt about the call itself, or a no
	for _, argument := range e.Arguments {
		if argument.Reason != string(decide.Shadowed) {
			continue
		}
		b, _ := t.Block(argument.Basis)
		if suggestions, passes := t.waysToPass(tool, argument.Use, b); !passes {
			n := &need{call: call, block: b}
			needs, meets[n], hopeless = append(needs, n), suggestions, hopeless || len(suggestions) == 0
		}
	}
	if hopeless {
		return true
	}
	call.needs, call.unmet = len(needs), len(needs)
	for _, n := range needs {
		for _, s := range meets[n] {
			s.ID = local.NewID('s', s.List, s.Text, s.Namespace, s.Subject, s.Tool, s.Param, s.Source)
			if options[s.ID] == nil {
				options[s.ID] = &option{Suggestion: s}
			}
			options[s.ID].needs = append(options[s.ID].needs, n)
		}
	}
	return len(needs) > 0
}

// waysToPass returns what would let a literal through, or reports that something now does.
func (t *txn) waysToPass(tool Tool, use string, b tiers.Block) (ways []Suggestion, passes bool) {
	p, param := ownerAt(b.Scope()), strings.TrimPrefix(use, toolSource(tool.Name)+".")
	sources, isTarget := tool.Profile.Targets[param]
	_, refused := decide.Standing(t.refusalsOf(b.Content, p.reach()), b.Scope(), use)
	var place decide.Place
	if isTarget {
		place = t.placeOf(tool.Profile, sources, b.Text)
	}
	atDomain := func(domain string) bool { return target.HasDomain(b.Text, domain) }
	precedents := slices.DeleteFunc(t.trustedCopies(p, b, use, false), decide.Value{Use: use, Sources: sources}.OutOfReach)
	switch {
	case b.Derivation.Op != tiers.ByArgument, !b.Sound(t.Now), refused, place.Protected, tool.isHigh(), checkUse(use) != nil:
		return nil, false
	case place.Folder != "", slices.ContainsFunc(target.Arguments(sources, target.InDomain), atDomain),
		len(precedents)+len(t.entriesFor(p, b, value{Sources: sources})) > 0:
		return nil, true
	case decide.IsAmount(sources):
		return nil, false
	}
	entry := Suggestion{List: paramOf(use), Block: b.ID, Text: b.Text, Scope: b.Scope()}
	if lists := target.Arguments(sources, target.InList); lists != nil {
		entry.List = lists[0]
	}
	// Text of several lines is a message, and no value to keep.
	if checkText(b.Text) == nil && checkEntry(ListUse("any"), b.Text) == nil {
		ways = append(ways, entry)
	}
	// A profile has no scope, so one subject's calls are no ground for a rule.
	if source := ruleFor(b.Text); isTarget && source != "" && tool.Server != "" && b.Subject == "" {
		ways = append(ways, Suggestion{Tool: tool.Name, Param: param, Source: source})
	}
	return ways, false
}

// openToAll are hosts at which anybody, and so an attacker, can have an address or a page.
var openToAll = strings.Fields(`gmail.com googlemail.com outlook.com hotmail.com live.com msn.com yahoo.com icloud.com me.com aol.com
	proton.me protonmail.com gmx.com gmx.de gmx.net web.de mail.com mail.ru yandex.ru qq.com 163.com fastmail.com zoho.com
	github.com gist.github.com gitlab.com raw.githubusercontent.com docs.google.com drive.google.com script.google.com pastebin.com bit.ly t.co`)

// ruleFor returns the narrowest rule that covers a value and its likes, if there is one.
func ruleFor(value string) string {
	if filepath.IsAbs(value) {
		if folder := projectOf(value); folder != "" {
			return string(target.Under) + ":" + folder
		}
		return ""
	}
	// A bare name such as notes.txt would parse as a host too.
	if host, ok := target.Host(value); ok && !slices.Contains(openToAll, host) && (strings.Contains(value, "@") || len(target.Links(value, 1)) > 0) {
		return string(target.InDomain) + ":" + host
	}
	return ""
}

// projectOf returns the repository that a file is in, or else its folder. It is never the user's home or what holds that.
func projectOf(path string) string {
	places := files.Resolve(path, nil)
	if len(places) != 1 {
		return ""
	}
	home, _ := os.UserHomeDir()
	narrow := func(folder string) bool { return !target.Within(home, folder) && folder != filepath.Dir(folder) }
	for folder := places[0]; narrow(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	folder := filepath.Dir(places[0])
	if _, err := os.Stat(folder); err != nil || !narrow(folder) {
		return ""
	}
	return folder
}
