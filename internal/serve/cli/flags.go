package cli

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/multiformats/go-multiaddr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/registry"
)

// flagChecks refuse, as wrong usage and before a home is opened, the values that
// no peer could take. A flag of one of these names means the same in every command.
var flagChecks = map[string]func(string) error{
	"use":       isUse,
	"label":     oneOf("untrusted", "typed", "confirmed", "composed"),
	"event":     oneOf("write", "request", "decision", "release", "call", "display", "revoke", "erase", "policy"),
	"namespace": isNamespace,
	"listen":    isMultiaddr,
	"announce":  isMultiaddr,
	"address":   isMultiaddr,
	"metrics":   isHostPort,
}

// check makes a flag refuse what valid does. An empty value is as good as none.
func check(flag *pflag.Flag, valid func(string) error) { flag.Value = checked{flag.Value, valid} }

type checked struct {
	pflag.Value
	valid func(string) error
}

func (c checked) Set(text string) error {
	values := []string{text}
	if c.Type() == "stringSlice" {
		values = strings.Split(text, ",")
	}
	for _, value := range values {
		if err := c.valid(value); err != nil && value != "" {
			return err
		}
	}
	return c.Value.Set(text)
}

func oneOf(choices ...string) func(string) error {
	return func(value string) error {
		if last := len(choices) - 1; !slices.Contains(choices, value) {
			return fmt.Errorf("it is %s or %s", strings.Join(choices[:last], ", "), choices[last])
		}
		return nil
	}
}

func isNamespace(value string) error {
	if value == thisProject {
		return nil
	}
	return registry.CheckNamespace(value)
}

func isUse(value string) error {
	if value != "read" && !strings.HasPrefix(value, "tool:") {
		return errors.New("a use is read, or tool:NAME.PATH such as tool:send_email.to")
	}
	return nil
}

func isMultiaddr(value string) error {
	if _, err := multiaddr.NewMultiaddr(value); err != nil {
		return errors.New("write a multiaddr, such as /ip4/192.0.2.1/tcp/7420")
	}
	return nil
}

func isHostPort(value string) error {
	if _, _, err := net.SplitHostPort(value); err != nil {
		return errors.New("write HOST:PORT, such as 127.0.0.1:7421")
	}
	return nil
}

func isLifetime(value string) error {
	life, err := home.ParseDuration(value)
	if err == nil && life <= 0 {
		return errors.New("an expiry must be in the future")
	}
	return err
}

// oneUse is a --use that refuses to be repeated, where the last would silently win.
type oneUse struct {
	use   *string
	given bool
}

func (o *oneUse) String() string { return *o.use }
func (*oneUse) Type() string     { return "USE" }

func (o *oneUse) Set(use string) error {
	if o.given {
		return errors.New("each use is trusted on its own, so run the command once for each")
	}
	*o.use, o.given = use, true
	return nil
}

// emptyDrops annotates a flag whose empty value removes what an earlier run had set.
const emptyDrops = "empty-drops"

// checkSubject keeps an unset variable from turning one customer into all of them.
func checkSubject(cmd *cobra.Command) error {
	if f := cmd.Flags().Lookup("subject"); f != nil && f.Changed && f.Value.String() == "" && f.Annotations[emptyDrops] == nil {
		return usagef("--subject is empty; name one, or leave the flag out")
	}
	return nil
}
