package home

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/witan/witan/internal/hint"
)

// Config holds a peer's settings. It is safe for concurrent use.
type Config struct {
	dir     folder // zero for a home in memory
	current atomic.Pointer[values]

	mu        sync.Mutex
	file      []byte
	saved     values
	overrides values
	watchers  []func()
}

// Entry describes one setting.
type Entry struct {
	Key     string `json:"key"`
	Value   string `json:"value"`
	Default string `json:"default"`
	From    string `json:"from" enum:"default,file,override"`
	Doc     string `json:"doc"`
}

func newConfig(f folder) *Config {
	c := &Config{dir: f, overrides: values{}}
	c.publish()
	return c
}

// Watch calls fn after each change, one call at a time. It may Get settings
// but must not change them.
func (c *Config) Watch(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(c.watchers, fn)
}

func (c *Config) publish() {
	current := values{}
	maps.Copy(current, c.saved)
	maps.Copy(current, c.overrides)
	c.current.Store(&current)
	for _, fn := range c.watchers {
		fn()
	}
}

// Reload reads config.toml again. On an error the old settings stay.
func (c *Config) Reload() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, saved, err := c.read()
	if err == nil {
		c.file, c.saved = file, saved
		c.publish()
	}
	return err
}

func (c *Config) read() ([]byte, values, error) {
	file := c.file
	if c.dir.disk != nil {
		var err error
		if file, err = c.dir.read(ConfigFile); err != nil { // the defaults may be laxer than what was lost
			return nil, nil, hint.With(fmt.Errorf("read the settings: %w", err), "put that file back, or create it empty to return to the defaults")
		}
	}
	file, saved, err := decode(file)
	if err != nil {
		return nil, nil, hint.With(fmt.Errorf("%s: %w", c.dir.Path(ConfigFile), err), "mend that file, or empty it to return to the defaults")
	}
	return file, saved, nil
}

// text returns config.toml as it was last read or written.
func (c *Config) text() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.file
}

// Set validates a value, saves it and applies it.
func (c *Config) Set(key, value string) error {
	return c.edit(key, func(saved values) error { return saved.set(key, value) })
}

// Unset returns a key to its default.
func (c *Config) Unset(key string) error {
	return c.edit(key, func(values) error { return nil })
}

// edit starts from the file, so that what the owner wrote there is kept.
func (c *Config) edit(key string, change func(values) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, err := lookup(key)
	if err != nil {
		return err
	}
	file, saved, err := c.read()
	if err != nil {
		return err
	}
	for _, d := range found {
		if _, ok := c.overrides[d.key]; ok {
			return hint.With(fmt.Errorf("%w: %s was fixed when the peer started", ErrBadSetting, d.key),
				"start it without "+EnvName(d.key)+" or that --set")
		}
		delete(saved, d.key)
	}
	if err := change(saved); err != nil {
		return err
	}
	file = amend(file, saved, found)
	if c.dir.disk != nil {
		if err := c.dir.write(ConfigFile, file); err != nil {
			return hint.With(err, checkDisk)
		}
	}
	c.file, c.saved = file, saved
	c.publish()
	return nil
}

// Override fixes a value until the home is closed, without saving it.
func (c *Config) Override(key, value string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.overrides.set(key, value); err != nil {
		return err
	}
	c.publish()
	return nil
}

// Entries describes the settings that key names, or all if it is empty.
func (c *Config) Entries(key string) (entries []Entry, err error) {
	found := slices.Clone(definitions)
	if key != "" {
		if found, err = lookup(key); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range found {
		e := Entry{Key: d.key, Value: spell(d.fallback), Default: spell(d.fallback), From: "default", Doc: d.doc}
		if value, ok := c.overrides[d.key]; ok {
			e.Value, e.From = spell(value), "override"
		} else if value, ok := c.saved[d.key]; ok {
			e.Value, e.From = spell(value), "file"
		}
		entries = append(entries, e)
	}
	return entries, nil
}
