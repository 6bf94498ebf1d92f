package hosts

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/internal/text/jsonline"
)

var errRemoteServer = errors.New("it has a remote server named " + FirstServer + " already")

// jsonServer is the peer's entry among a host's MCP servers.
type jsonServer struct {
	Options
	under      string
	kind       string // the entry's "type", if it needs one
	oneList    bool   // "command" holds the arguments too
	namesToken bool   // the host keeps a variable like WITAN_TOKEN from a server that does not name it
}

func (s jsonServer) find(d *document) (at *node, missing []string, err error) {
	at, missing, err = d.find('{', s.under, s.server)
	if err == nil && missing == nil && isRemote(at) {
		err = fmt.Errorf("line %d: %w", d.line(at.start), errRemoteServer)
	}
	return at, missing, err
}

func isRemote(entry *node) bool { return entry.member("command") == nil && len(entry.children()) > 0 }

func (s jsonServer) places(d *document) map[string]Place {
	list, missing, err := d.find('{', s.under)
	if err != nil || missing != nil {
		return nil
	}
	places := map[string]Place{}
	for _, entry := range list.children() {
		if ourServers.MatchString(entry.name) && !isRemote(entry) {
			places[entry.name] = placeOf(slices.Concat(entry.member("command").texts(), entry.member("args").texts()))
		}
	}
	return places
}

func (s jsonServer) add(d *document) error {
	at, missing, err := s.find(d)
	if err != nil {
		return err
	}
	entry := struct {
		Type    string            `json:"type,omitempty"`
		Command any               `json:"command"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
	}{Type: s.kind, Command: s.Program, Args: s.serverArgs()}
	if s.oneList {
		entry.Command, entry.Args = append([]string{s.Program}, entry.Args...), nil
	}
	if s.namesToken {
		entry.Env = map[string]string{"WITAN_TOKEN": "${WITAN_TOKEN}"}
	}
	if missing != nil {
		d.insert(at, missing, entry)
		return nil
	}
	// What the user added to the entry stays.
	if err = d.set(entry.Command, s.under, s.server, "command"); entry.Args != nil {
		err = errors.Join(err, d.set(entry.Args, s.under, s.server, "args"))
	}
	for name, value := range entry.Env {
		err = errors.Join(err, d.setIfMissing(value, s.under, s.server, "env", name))
	}
	return err
}

func (s jsonServer) remove(d *document) error {
	at, missing, err := s.find(d)
	if errors.Is(err, errRemoteServer) {
		return nil // not ours to remove
	}
	if err == nil && missing == nil {
		d.cut(at)
	}
	return err
}

// jsonList keeps some strings in a list, among the user's own.
type jsonList struct {
	path, items []string
}

func (l jsonList) add(d *document) error {
	for _, item := range l.items {
		list, missing, err := d.find('[', l.path...)
		switch {
		case err != nil:
			return err
		case missing != nil:
			d.insert(list, missing, l.items)
		case !slices.Contains(list.texts(), item):
			d.insert(list, nil, item)
		}
	}
	return nil
}

func (l jsonList) remove(d *document) error {
	for {
		list, missing, err := d.find('[', l.path...)
		if err != nil || missing != nil {
			return err
		}
		ours := slices.DeleteFunc(list.children(), func(n *node) bool { return !slices.Contains(l.items, n.text()) })
		if len(ours) == 0 {
			return nil
		}
		d.cut(ours[len(ours)-1])
	}
}

// jsonHooks runs "peer hook" on some of a host's events.
type jsonHooks struct {
	Options
	events    []string
	ourTools  string        // matches them, so that no other call waits for the hook
	unit      time.Duration // of the timeout
	grouped   bool          // an event lists groups, each with its own "hooks"
	versioned bool          // the file needs "version": 1
}

// ours returns the first of our entries in a list of hooks, or of groups.
func (h jsonHooks) ours(list *node) *node {
	for _, entry := range list.children() {
		if command := entry.member("command"); command != nil {
			if h.isHook(command.text()) {
				return entry
			}
		} else if group := entry.member("hooks"); group != nil {
			if entry := h.ours(group); entry != nil {
				return entry
			}
		}
	}
	return nil
}

func (h jsonHooks) entry(event string) any {
	type entry struct {
		Matcher string  `json:"matcher,omitempty"`
		Type    string  `json:"type,omitempty"`
		Command string  `json:"command,omitempty"`
		Timeout int64   `json:"timeout,omitempty"`
		Hooks   []entry `json:"hooks,omitempty"`
	}
	e := entry{Type: "command", Command: h.hookCommand(), Timeout: int64(hookTimeout / h.unit)}
	if h.grouped {
		e = entry{Hooks: []entry{e}}
	}
	if moments[event] == beforeCall {
		e.Matcher = h.ourTools
	}
	return e
}

func (h jsonHooks) add(d *document) error {
	if h.versioned {
		if err := d.setIfMissing(1, "version"); err != nil {
			return err
		}
	}
	for _, event := range h.events {
		entry := h.entry(event)
		list, missing, err := d.find('[', "hooks", event)
		switch {
		case err != nil:
			return err
		case missing != nil:
			d.insert(list, missing, []any{entry})
		case h.ours(list) == nil:
			d.insert(list, nil, entry)
		default:
			if old := h.ours(list).member("command"); old.text() != h.hookCommand() {
				d.splice(old.StartOffset, old.EndOffset, jsonline.Of(h.hookCommand()))
			}
		}
	}
	return nil
}

func (h jsonHooks) remove(d *document) error {
	for _, event := range h.events {
		for {
			list, missing, err := d.find('[', "hooks", event)
			if err != nil {
				return err
			}
			entry := h.ours(list)
			if missing != nil || entry == nil {
				break
			}
			if entry.parent != list && len(entry.parent.children()) == 1 {
				entry = entry.parent.parent // a group must not be left without hooks
			}
			d.cut(entry)
		}
	}
	if version, missing, err := d.find(0, "version"); h.versioned && len(d.hunks) > 0 && err == nil && missing == nil && d.alone(version) {
		d.cut(version)
	}
	return nil
}
