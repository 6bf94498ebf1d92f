package owner

import (
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
)

// Settings lists one setting with its value or, with no key, all.
func (o *Owner) Settings(key string) ([]home.Entry, error) { return o.node.Home.Config.Entries(key) }

// ChangeSetting saves a setting and applies it at once. A nil value is the default.
func (o *Owner) ChangeSetting(key string, value *string) (err error) {
	if value == nil {
		err = o.node.Home.Config.Unset(key)
	} else {
		err = o.node.Home.Config.Set(key, *value)
	}
	return o.logged(err, "setting changed", "key", key)
}

// OverrideSetting fixes a setting until the peer closes, and does not save it.
func (o *Owner) OverrideSetting(key, value string) error {
	return o.node.Home.Config.Override(key, value)
}

// PolicyText is the gate's Cedar rules.
type PolicyText struct {
	Text     string   `json:"text"`
	Version  string   `json:"version"`
	Default  bool     `json:"default" doc:"Whether these are the rules that a new peer starts with"`
	Warnings []string `json:"warnings,omitempty" doc:"What the rules do that their author may not have meant"`
}

// CheckPolicy parses rules, and changes nothing.
func CheckPolicy(text string) (PolicyText, error) {
	parsed, err := policy.Parse(text)
	if err != nil {
		return PolicyText{}, err
	}
	rules := PolicyText{Text: parsed.Text(), Version: parsed.Version(), Default: parsed.Version() == policy.Default().Version()}
	if !parsed.MayPermit(policy.Call) {
		rules.Warnings = append(rules.Warnings, "no rule permits a Call, so every tool call is refused. To allow them, add: "+policy.CallRule)
	}
	return rules, nil
}

// Policy returns the rules in force.
func (o *Owner) Policy() (PolicyText, error) {
	text, _, err := o.gate().Policy()
	if err != nil {
		return PolicyText{}, err
	}
	return CheckPolicy(text)
}

// SetPolicy puts rules in force. If they are refused, the old ones stay.
func (o *Owner) SetPolicy(text string) (PolicyText, error) {
	version, err := o.gate().SetPolicy(text)
	if o.logged(err, "policy changed", "version", version) != nil {
		return PolicyText{}, hint.With(err, "the old policy stays in force; try a draft with: peer policy check FILE")
	}
	return o.Policy()
}

// SharedNamespaces returns those whose verdicts are signed and sent. The caller must not change them.
func (o *Owner) SharedNamespaces() []string { return home.SharedNamespaces.Get(o.node.Home.Config) }
