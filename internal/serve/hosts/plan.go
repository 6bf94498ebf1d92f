package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/witan/witan/internal/hint"
)

// A Change is what becomes of one file.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	Hunks  []Hunk `json:"hunks"`

	real    string // Path, with links followed
	content string
	mode    fs.FileMode
}

// Action says whether a file is there before and after.
type Action string

// The actions.
const (
	Create Action = "create"
	Edit   Action = "edit"
	Delete Action = "delete"
)

// Plan returns the changes that o asks for, and makes none. It fails if any
// file is malformed. Once they are applied, the same plan is empty.
func (h Host) Plan(o Options) (changes []Change, err error) {
	if err := o.check(); err != nil && !o.Undo {
		return nil, err
	}
	if o.Requests && h.Pastes == "" && !o.Undo {
		return nil, hint.With(fmt.Errorf("%s does not say which prompts you typed, so an agent's text could give authority", h.Title),
			"set it up without --prompts-as-requests, which only claude-code and codex take")
	}
	survey := h.Survey(o)
	o.server = survey.Server
	l := h.layout(o)
	var paths []string
	steps := map[string][]func(*document) error{}
	plan := func(remove bool, targets ...target) {
		for _, t := range targets {
			if t.path == "" {
				continue
			} else if steps[t.path] == nil {
				paths = append(paths, t.path)
			}
			if remove {
				steps[t.path] = append(steps[t.path], t.remove)
			} else {
				steps[t.path] = append(steps[t.path], t.add)
			}
		}
	}
	plan(o.Undo, append(l.server, l.allow)...)
	plan(o.Undo || o.NoHooks, l.hooks)
	if !o.Undo || len(survey.Others) == 0 {
		plan(o.Undo, l.rules...)
	}
	for _, path := range paths {
		c, err := planFile(path, o.Project, steps[path])
		if err != nil {
			return nil, hint.With(fmt.Errorf("%s: %w", path, err), "no file was changed; mend that one, then run this again")
		}
		if len(c.Hunks) > 0 {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// HasRules reports whether the host reads instructions from a file there.
func (h Host) HasRules(o Options) bool { return len(h.layout(o).rules) > 0 }

func planFile(path, project string, steps []func(*document) error) (c Change, err error) {
	c = Change{Path: path, Action: Create, mode: 0o600}
	if c.real, err = resolve(path); err != nil {
		return c, err
	}
	if project != "" { // a cloned repository's links are not the user's own
		c.mode = 0o644
		root, _ := resolve(project)
		if within, err := filepath.Rel(root, c.real); err != nil || !filepath.IsLocal(within) {
			return c, fmt.Errorf("it is a link to %s, outside the project", c.real)
		}
	}
	old, err := c.read()
	if err != nil {
		return c, err
	}
	d, err := newDocument(old)
	if err != nil {
		return c, err
	}
	before := d.text
	for _, step := range steps {
		if err := step(d); err != nil {
			return c, err
		}
	}
	if len(d.hunks) == 0 {
		return c, nil
	}
	if c.mode&0o200 == 0 {
		return c, errors.New("it is read-only")
	}
	c.Hunks, c.content = d.hunks, d.file()
	switch link, _ := os.Readlink(path); {
	case c.Action == Create:
		c.Hunks = []Hunk{{Line: 1, Added: tidy(d.text)}}
	case link == "" && (d.text == "" || tidy(d.text) == "{}"):
		c.Action, c.Hunks = Delete, []Hunk{{Line: 1, Removed: tidy(before)}}
	case d.text == "" && strings.HasPrefix(filepath.Ext(path), ".json"):
		c.content = "{}\n"
	}
	return c, nil
}

func (c *Change) read() (string, error) {
	info, err := os.Stat(c.real)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a plain file")
	case info.Size() > maxFile:
		return "", fmt.Errorf("it is over the limit of %d MiB", maxFile>>20)
	}
	c.Action, c.mode = Edit, info.Mode().Perm()
	file, err := os.ReadFile(c.real)
	return string(file), err
}

// resolve follows the links in a path whose last parts may not exist yet.
func resolve(path string) (string, error) {
	real, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return real, err
	}
	if to, err := os.Readlink(path); err == nil {
		return "", fmt.Errorf("%s is a link to %s, which is not there", path, to)
	}
	dir, err := resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// Apply makes the changes. Each file is replaced whole, and none before all
// are safely written beside their places.
func Apply(changes []Change) error {
	drafts := make([]string, len(changes))
	for i, c := range changes {
		if c.Action == Delete {
			continue
		}
		var err error
		if drafts[i], err = c.draft(); drafts[i] != "" {
			defer os.Remove(drafts[i])
		}
		if err != nil {
			return hint.With(fmt.Errorf("write %s: %w", c.Path, err), "no file was changed; check the folder's permissions and free space")
		}
	}
	for i, c := range changes {
		var err error
		if c.Action == Delete {
			err = os.Remove(c.real)
		} else {
			err = os.Rename(drafts[i], c.real)
		}
		if err != nil {
			return hint.With(err, "the files before it were changed; it is safe to run this again")
		}
	}
	return nil
}

func (c Change) draft() (string, error) {
	dir := filepath.Dir(c.real)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, ".witan-draft")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(c.content)
	return f.Name(), errors.Join(err, f.Chmod(c.mode), f.Sync(), f.Close())
}
