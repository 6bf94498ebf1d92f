package hosts

import (
	"errors"
	"fmt"
	"time"

	"github.com/tailscale/hujson"
)

var errRemoteServer = errors.New("it has a remote server named " + serverName + " already")

// jsonServer is the peer's entry among a host's MCP servers.
type jsonServer struct {
	Options
	under string
	typed bool // the entry names its transport
}

func (s jsonServer) find(d *document) (at *node, missing []string, err error) {
	at, missing, err = d.find('{', s.under, serverName)
	if err == nil && missing == nil && at.member("command") == nil && len(at.children()) > 0 {
		err = fmt.Errorf("line %d: %w", d.line(at.start), errRemoteServer)
	}
	return at, missing, err
}

func (s jsonServer) add(d *document) error {
	at, missing, err := s.find(d)
	if err != nil {
		return err
	}
	if missing == nil { // what the user added to the entry stays
		return errors.Join(d.set(s.Program, s.under, serverName, "command"), d.set(s.serverArgs(), s.under, serverName, "args"))
	}
	entry := struct {
		Type    string   `json:"type,omitempty"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{Command: s.Program, Args: s.serverArgs()}
	if s.typed {
		entry.Type = "stdio"
	}
	d.insert(at, missing, entry)
	return nil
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

// jsonHooks runs "peer hook" on some of a host's events.
type jsonHooks struct {
	Options
	events    []string
	unit      time.Duration // of the timeout
	grouped   bool          // an event lists groups, each with its own "hooks"
	versioned bool          // the file needs "version": 1
}

// ours returns the first of our entries in a list of hooks, or of groups.
func (h jsonHooks) ours(list *node) *node {
	for _, entry := range list.children() {
		if command := entry.member("command"); command != nil {
			if text, ok := command.Value.Value.(hujson.Literal); ok && h.isHook(text.String()) {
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

func (h jsonHooks) add(d *document) error {
	if h.versioned {
		if root, missing, err := d.find(0, "version"); err != nil {
			return err
		} else if missing != nil {
			d.insert(root, missing, 1)
		}
	}
	hook := struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}{"command", h.hookCommand(), int64(hookTimeout / h.unit)}
	for _, event := range h.events {
		var entry any = hook
		if event == beforeCall {
			entry = map[string]any{"matcher": "mcp__" + serverName + "__.*", "hooks": []any{hook}}
		} else if h.grouped {
			entry = map[string]any{"hooks": []any{hook}}
		}
		list, missing, err := d.find('[', "hooks", event)
		switch {
		case err != nil:
			return err
		case missing != nil:
			d.insert(list, missing, []any{entry})
		case h.ours(list) == nil:
			d.insert(list, nil, entry)
		default:
			if old := h.ours(list).member("command"); old.Value.Value.(hujson.Literal).String() != h.hookCommand() {
				d.splice(old.StartOffset, old.EndOffset, encodeJSON(h.hookCommand()))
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
