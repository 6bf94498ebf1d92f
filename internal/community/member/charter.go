package member

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Charter describes the charter in force, or an amendment of it.
type Charter struct {
	Community string        `json:"id" doc:"The community's id, which no amendment changes"`
	ID        string        `json:"charter"`
	Name      string        `json:"name"`
	Rule      quorum.Params `json:"rule"`
	Stewards  []string      `json:"stewards"`
	Adopted   bool          `json:"adopted" doc:"False while an amendment lacks a majority of the stewards"`
	SignedBy  []string      `json:"signed_by,omitempty" doc:"While it is not adopted"`
	Needed    int           `json:"needed,omitempty" doc:"The signatures that it needs in all"`
	Warnings  []string      `json:"warnings" doc:"What is allowed but unwise for the present voters"`
}

func describeCharter(r *roster.Roster, id endorse.ID, c endorse.Charter) Charter {
	described := Charter{
		Community: r.Community().String(), ID: id.String(), Name: c.Name,
		Rule: roster.Params(c.Rule), Stewards: texts(c.Stewards), Adopted: r.Adopted(id),
	}
	if roster.CheckCharter(c) == nil {
		described.Warnings = described.Rule.Warnings(r.Voters())
	}
	switch len(c.Stewards) {
	case 1:
		described.Warnings = append(described.Warnings,
			"there is one steward, so if its home is lost nobody can admit or remove a member or change the rule: "+
				"back that home up, and make two more members stewards with peer community amend --add-steward MEMBER")
	case 2:
		described.Warnings = append(described.Warnings,
			"with two stewards every amendment needs both, so neither can drop the other, and one lost key freezes the charter: add a third")
	}
	return described
}

func describeProposal(r *roster.Roster, p roster.Proposal) Charter {
	described := describeCharter(r, p.ID, p.Charter)
	described.Needed = p.Needed
	for _, signature := range p.Signatures {
		described.SignedBy = append(described.SignedBy, signature.Author().String())
	}
	return described
}

func texts[T fmt.Stringer](values []T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = value.String()
	}
	return all
}

// checkName allows the empty name.
func checkName(whose, name string) error {
	switch {
	case len(name) > endorse.MaxName:
		return fmt.Errorf("%w: %s name has at most %d bytes", ErrRefused, whose, endorse.MaxName)
	case !utf8.ValidString(name) || strings.TrimSpace(name) != name || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("%w: %s name must be printable, with no space at either end", ErrRefused, whose)
	}
	return nil
}

// Create founds a community with this peer as its one steward, in the given seat.
func (m *Member) Create(name string, rule quorum.Params, seat Seat) (Charter, error) {
	if name == "" {
		return Charter{}, fmt.Errorf("%w: a community needs a name", ErrRefused)
	}
	for _, err := range []error{checkName("a community's", name), rule.Validate(), seat.check()} {
		if err != nil {
			return Charter{}, err
		}
	}
	m.entering.Lock()
	defer m.entering.Unlock()
	if m.tier.Load() != nil {
		return Charter{}, m.errOtherCommunity()
	}
	now := m.time()
	first, err := endorse.Sign(m.key, endorse.ID{}, now,
		endorse.Charter{Format: endorse.Format, Name: name, Stewards: []endorse.Key{m.self}, Rule: roster.RuleOf(rule)})
	if err != nil {
		return Charter{}, err
	}
	r, _ := roster.New(first.Community()).With(first)
	if seat != (Seat{}) {
		admission, err := endorse.Sign(m.key, first.Community(), now, seat.admission(m.self))
		if err != nil {
			return Charter{}, err
		}
		r, _ = r.With(admission)
	}
	if err := m.enter(r, true); err != nil {
		return Charter{}, err
	}
	m.publish([]shared.Item{{Record: first}})
	return describeCharter(r, r.CharterID(), r.Charter()), nil
}

// Charters returns the charter in force, and the amendments that wait for signatures.
func (m *Member) Charters() (current Charter, waiting []Charter, err error) {
	tier, err := m.Tier()
	if err != nil {
		return Charter{}, nil, err
	}
	r := tier.Roster()
	for _, p := range r.Proposals() {
		waiting = append(waiting, describeProposal(r, p))
	}
	return describeCharter(r, r.CharterID(), r.Charter()), waiting, nil
}

// Amendment is a change to the charter in force.
type Amendment struct {
	quorum.Change
	AddStewards    []string `json:"add_stewards,omitempty"`
	RemoveStewards []string `json:"remove_stewards,omitempty"`
}

// Amend signs an amendment. It is adopted once a majority of the stewards have
// signed it: by making the same one, or with [Member.Approve].
func (m *Member) Amend(a Amendment) (Charter, error) {
	return m.signCharter(func(r *roster.Roster) (none endorse.Verified, _ error) {
		rule, err := a.Apply(r.Rule())
		if err != nil {
			return none, err
		}
		stewards, err := a.stewards(r)
		if err != nil {
			return none, err
		}
		if rule == r.Rule() && slices.Equal(stewards, slices.SortedFunc(slices.Values(r.Charter().Stewards), endorse.Key.Compare)) {
			return none, fmt.Errorf("%w: the charter already says that", ErrRefused)
		}
		return r.Amend(m.key, m.time(), rule, stewards)
	})
}

// stewards returns those that a leaves, in order.
func (a Amendment) stewards(r *roster.Roster) ([]endorse.Key, error) {
	stewards := slices.Clone(r.Charter().Stewards)
	for _, name := range a.AddStewards {
		members, err := findMembers(r, name)
		if err != nil {
			return nil, err
		}
		if len(members) > 1 || members[0].State != roster.Active {
			return nil, fmt.Errorf("%w: a steward is one key of a present member, and %q is not", ErrRefused, name)
		}
		stewards = append(stewards, members[0].Key)
	}
	for _, name := range a.RemoveStewards {
		members, err := findMembers(r, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(members, func(m roster.Member) bool { return m.Steward }) {
			return nil, fmt.Errorf("%w: %q is not a steward", ErrRefused, name)
		}
		for _, member := range members {
			stewards = slices.DeleteFunc(stewards, func(k endorse.Key) bool { return k == member.Key })
		}
	}
	slices.SortFunc(stewards, endorse.Key.Compare)
	if stewards = slices.Compact(stewards); len(stewards) == 0 || len(stewards) > endorse.MaxStewards {
		return nil, fmt.Errorf("%w: a charter has from 1 to %d stewards", ErrRefused, endorse.MaxStewards)
	}
	return stewards, nil
}

// Approve adds this steward's signature to an amendment that waits.
func (m *Member) Approve(id string) (Charter, error) {
	return m.signCharter(func(r *roster.Roster) (endorse.Verified, error) {
		matches := slices.DeleteFunc(slices.Clone(r.Proposals()), func(p roster.Proposal) bool { return !strings.HasPrefix(p.ID.String(), id) })
		switch {
		case id == "" || len(matches) == 0:
			return endorse.Verified{}, fmt.Errorf("%w: %.80q", roster.ErrNoProposal, id)
		case len(matches) > 1:
			return endorse.Verified{}, fmt.Errorf("%w: more than one amendment has an id that starts with %q", ErrRefused, id)
		}
		return r.Approve(m.key, matches[0].ID)
	})
}

func (m *Member) signCharter(sign func(*roster.Roster) (endorse.Verified, error)) (Charter, error) {
	var signed endorse.Verified
	err := m.act(func(d *delivery) (err error) {
		if !d.roster.IsSteward(m.self) {
			return roster.ErrNotSteward
		}
		signed, err = sign(d.roster)
		d.items = []shared.Item{{Record: signed}}
		return err
	})
	if err != nil {
		return Charter{}, err
	}
	r := m.roster()
	for _, p := range r.Proposals() {
		if p.ID == signed.CharterID() {
			return describeProposal(r, p), nil
		}
	}
	return describeCharter(r, signed.CharterID(), signed.Body().(endorse.Charter)), nil
}
