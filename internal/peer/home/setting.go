package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/internal/hint"
)

// ErrBadSetting means an unknown key, or a value that its key does not allow.
var ErrBadSetting = errors.New("bad setting")

// Setting is a key of config.toml whose values have type T.
type Setting[T any] struct {
	key      string
	fallback T
}

// Get returns the value in force. It is cheap and safe for concurrent use.
// The caller must not change a slice.
func (s Setting[T]) Get(c *Config) T {
	if value, ok := (*c.current.Load())[s.key]; ok {
		return value.(T)
	}
	return s.fallback
}

// Key returns its name in config.toml.
func (s Setting[T]) Key() string { return s.key }

// Parse reads a value as the API spells it.
func (s Setting[T]) Parse(text string) (T, error) {
	v := values{}
	err := v.set(s.key, text)
	value, _ := v[s.key].(T)
	return value, err
}

type definition struct {
	key, doc string
	fallback any
	parse    func(string) (any, error)
}

var definitions []definition

func define[T any](key string, fallback T, parse func(string) (T, error), doc string) Setting[T] {
	definitions = append(definitions, definition{key, doc, fallback, func(s string) (any, error) { return parse(s) }})
	return Setting[T]{key, fallback}
}

// Keys returns every key that can be set.
func Keys() (keys []string) {
	for _, d := range definitions {
		keys = append(keys, d.key)
	}
	for alias := range aliases {
		keys = append(keys, alias)
	}
	slices.Sort(keys)
	return keys
}

// EnvName returns the environment variable that overrides a key for "peer up".
func EnvName(key string) string {
	return "WITAN_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// lookup returns the settings that a key names.
func lookup(key string) (found []definition, err error) {
	for _, d := range definitions {
		if d.key == key || slices.Contains(aliases[key], d.key) {
			found = append(found, d)
		}
	}
	if found == nil {
		return nil, hint.With(fmt.Errorf("%w: there is no key %q", ErrBadSetting, key), "list the keys with: peer config get")
	}
	return found, nil
}

// values maps keys to parsed values.
type values map[string]any

func (v values) set(key, text string) error {
	found, err := lookup(key)
	for _, d := range found {
		value, err := d.parse(text)
		if err != nil {
			return fmt.Errorf("%w: %s cannot be %.80q: %w", ErrBadSetting, key, text, err)
		}
		v[d.key] = value
	}
	return err
}

// CheckSetting returns why a key cannot have a value, if it cannot.
func CheckSetting(key, value string) error { return values{}.set(key, value) }

// ParseDuration is time.ParseDuration with days too, as in "30d".
func ParseDuration(s string) (time.Duration, error) {
	s = strings.TrimSpace(s)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		if n, err := strconv.ParseFloat(days, 64); err == nil && n >= 0 && n <= 100*365 {
			return time.Duration(n * float64(24*time.Hour)), nil
		}
	}
	d, err := time.ParseDuration(s)
	if err != nil {
		return 0, errors.New("write a duration with its unit, such as 500ms, 30s, 10m, 72h or 7d")
	}
	return d, nil
}

func duration(least, most time.Duration) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		d, err := ParseDuration(s)
		if err == nil && (d < least || d > most) {
			err = fmt.Errorf("it must be from %s to %s", spell(least), spell(most))
		}
		return d, err
	}
}

func integer(least, most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

func boolean(s string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "on", "yes", "1":
		return true, nil
	case "false", "off", "no", "0":
		return false, nil
	}
	return false, errors.New("it must be true or false")
}

func text(s string) (string, error) {
	if len(s) > maxValue || !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
		return "", fmt.Errorf("it must be text of at most %d bytes", maxValue)
	}
	return s, nil
}

// origin reads a scheme and a host, with no path.
func origin(s string) (string, error) {
	if s = strings.TrimSuffix(strings.TrimSpace(s), "/"); s == "" {
		return "", nil
	}
	u, err := url.Parse(s)
	switch {
	case err != nil || len(s) > maxValue || u.Hostname() == "" || s != u.Scheme+"://"+u.Host:
		return "", errors.New("write a scheme and a host with no path, such as https://memory.example.com")
	case u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Hostname())):
		return "", errors.New("it must start with https://, or sign-ins would cross the network in the clear")
	}
	return s, nil
}

// IsLoopback reports whether a host's name or address means this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// list reads names apart by commas, or a JSON array of them.
func list(s string) (names []string, err error) {
	if _, err := text(s); err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(s), "[") {
		if json.Unmarshal([]byte(s), &names) != nil {
			return nil, errors.New("write names apart by commas")
		}
		return names, nil
	}
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == ' ' }), nil
}

// spell writes a value as "peer config set" reads it.
func spell(value any) string {
	switch v := value.(type) {
	case time.Duration:
		s := strings.Replace(v.String(), "m0s", "m", 1)
		return strings.Replace(s, "h0m", "h", 1)
	case []string:
		return strings.Join(v, ",")
	}
	return fmt.Sprint(value)
}
