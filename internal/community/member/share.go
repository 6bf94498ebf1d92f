package member

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// A Draft is content to put before the community.
type Draft struct {
	Text     string    // exact bytes. With Replaces it may be empty, and then only retracts.
	Use      string    // empty: that of Replaces, or else read
	Replaces string    // a claim's id
	Expires  time.Time // zero: that of Replaces, or else never
	Forever  bool      // it never expires, even if Replaces does
	By       Judge     // who accepted it here
	// AllowSecrets shares it even if it seems to hold a password or a key.
	AllowSecrets bool
}

// Preview is what an owner should know before sharing. Sharing cannot be undone.
type Preview struct {
	Claim    string    `json:"claim"`
	Use      string    `json:"use"`
	Secrets  []string  `json:"secrets" doc:"The kinds of secret that the text seems to hold"`
	Similar  []Similar `json:"similar" doc:"Other claims with nearly the same text, closest first"`
	Warnings []string  `json:"warnings"`
	Rival    string    `json:"rival,omitempty" doc:"A claim that is a later version of the one that it replaces, or another of the same document"`
}

// Similar is a claim whose text is close to one that is about to be shared.
type Similar struct {
	Claim      string  `json:"claim"`
	Status     string  `json:"status"`
	Similarity float64 `json:"similarity"`
}

// Share offers o with this peer's accept, and returns the claim's id. A hub
// offers without one. Sharing the same again signs nothing new.
func (m *Member) Share(o Draft) (claim string, err error) {
	if kinds := visible.Secrets(o.Text); len(kinds) > 0 && !o.AllowSecrets {
		return "", fmt.Errorf("%w: %s", ErrSecrets, strings.Join(kinds, ", "))
	}
	err = m.act(func(d *delivery) error {
		terms, err := m.terms(d.tier, o)
		if err = cmp.Or(mayOffer(d.me), err); err != nil {
			return err
		}
		claim = terms.ID().String()
		return d.share(terms, o.Text, o.By)
	})
	if err != nil {
		return "", err
	}
	return claim, nil
}

// share puts the offer first, so that a peer seldom holds the accept without it.
func (d *delivery) share(terms endorse.Claim, text string, by Judge) error {
	first := len(d.items)
	if mayVote(d.me) == nil {
		if err := d.verdict(terms.ID(), endorse.Accept, by, ""); err != nil {
			return err
		}
	}
	err := d.offer(terms, []byte(text))
	slices.Reverse(d.items[first:])
	return err
}

func (d *delivery) offer(terms endorse.Claim, content []byte) error {
	known, err := d.tier.Explain(terms.ID())
	if err != nil && !errors.Is(err, shared.ErrUnknownClaim) {
		return err
	}
	if err := d.tier.Unerase(content); err != nil {
		return err
	}
	if slices.ContainsFunc(known.Offers, func(s shared.Signature) bool { return s.Author == d.self }) {
		return d.tier.AddContent(content)
	}
	return d.sign(d.time(), endorse.Offer{Claim: terms}, content)
}

// CheckText says why text cannot be shared. JSON alters bytes that are not
// UTF-8, so a client must check before it sends any.
func CheckText(text string) error {
	switch {
	case len(text) > endorse.MaxContent:
		return fmt.Errorf("%w: the text is too large: %d bytes, and a claim holds %d; import it, and share it with --source", ErrRefused, len(text), endorse.MaxContent)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fmt.Errorf("%w: that is binary, or not UTF-8, so nobody could review it; save it as UTF-8, or import it and share it with --source", ErrRefused)
	}
	return nil
}

// terms checks an offer, and spells out its claim.
func (m *Member) terms(tier *shared.Tier, o Draft) (endorse.Claim, error) {
	terms := endorse.Claim{
		Community: tier.Roster().Community(), Content: endorse.ContentIDOf([]byte(o.Text)),
		Use: cmp.Or(o.Use, endorse.UseRead), Expires: endorse.TimeOf(o.Expires),
	}
	refuse := func(format string, args ...any) (endorse.Claim, error) {
		return endorse.Claim{}, fmt.Errorf("%w: "+format, append([]any{ErrRefused}, args...)...)
	}
	if err := CheckText(o.Text); err != nil {
		return endorse.Claim{}, err
	}
	switch {
	case o.Text == "" && o.Replaces == "":
		return refuse("the text is empty; to retract a claim, name it with --replaces")
	case !o.Expires.IsZero() && (!o.Expires.After(m.now()) || terms.Expires > endorse.MaxTime):
		return refuse("the expiry must be in the future, and before the year 2255")
	}
	if o.Replaces != "" {
		old, err := find(tier, o.Replaces)
		if err != nil {
			return endorse.Claim{}, err
		}
		terms.Replaces, terms.Use = old.ID, cmp.Or(o.Use, old.Use, endorse.UseRead)
		if old.Offered && terms.Use != old.Use {
			return refuse("a replacement has the use of the claim that it replaces, which is %s", old.Use)
		}
		if o.Text != "" && o.Expires.IsZero() && !o.Forever {
			if terms.Expires = old.Expires; old.Expired {
				return refuse("the claim that it replaces has expired; say how long this one lasts, with --expires DURATION or --expires never")
			}
		}
	}
	return terms, endorse.CheckUse(terms.Use)
}

// Preview checks an offer as [Member.Share] would, and signs nothing.
func (m *Member) Preview(o Draft) (Preview, error) {
	tier, err := m.Tier()
	if err != nil {
		return Preview{}, err
	}
	terms, err := m.terms(tier, o)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Claim: terms.ID().String(), Use: terms.Use, Secrets: visible.Secrets(o.Text), Warnings: visible.Warnings(o.Text)}
	if terms.Use != endorse.UseRead && strings.TrimSpace(o.Text) != o.Text {
		p.Warnings = append(p.Warnings, "it starts or ends with a space or a line end, so it covers only an argument that does too")
	}
	r := tier.Roster()
	if voters, rule := len(r.Voters()), r.Rule(); voters < rule.Quorum {
		p.Warnings = append(p.Warnings, fmt.Sprintf(
			"the quorum is %d and the community has fewer voters (%d), so it stays a candidate until more join", rule.Quorum, voters))
	}
	if me, _ := r.Member(m.self); errors.Is(mayVote(me), ErrNoVote) {
		p.Warnings = append(p.Warnings, "this peer has no vote, so the offer goes out with no accept")
	}
	switch known, err := tier.Claim(terms.ID()); {
	case err != nil && !errors.Is(err, shared.ErrUnknownClaim):
		return Preview{}, err
	case !known.ReplacedBy.IsZero():
		p.Warnings = append(p.Warnings, "this very claim has been replaced, and stays so; to bring its text back, add --replaces "+known.ReplacedBy.String())
	case known.Status == quorum.Evicted:
		p.Warnings = append(p.Warnings, "this very claim has been evicted; for a fresh look, add --replaces "+p.Claim)
	}
	if p.Rival, err = rivalOf(tier, terms, o.Text); err != nil {
		return Preview{}, err
	}
	p.Similar, err = similar(tier, terms, o.Text)
	return p, err
}

// rivalOf returns a version that a new claim would leave standing beside it, if there is one.
func rivalOf(tier *shared.Tier, terms endorse.Claim, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	rivals, err := tier.WouldRival(terms, text)
	if len(rivals) == 0 {
		return "", err
	}
	return rivals[0].String(), err
}

// nearDuplicate is the similarity from which two texts are likely versions of one.
const nearDuplicate = 0.8

// similar leaves out the claim itself, the one that it replaces, and those already replaced.
func similar(tier *shared.Tier, terms endorse.Claim, text string) (found []Similar, err error) {
	compared := map[endorse.ID]bool{terms.ID(): true, terms.Replaces: true}
	compare := func(c shared.Claim) {
		alike := c.Use == terms.Use && c.ReplacedBy.IsZero() && alikeInSize(c.Text, text)
		if alike && !compared[c.ID] {
			if similarity := visible.Similarity(text, c.Text); similarity > nearDuplicate {
				found = append(found, Similar{c.ID.String(), c.Status.String(), similarity})
			}
		}
		compared[c.ID] = true
	}
	for c, err := range pages(func(after endorse.ID) ([]shared.Claim, error) {
		return tier.Claims(shared.Filter{After: after, Limit: page})
	}) {
		if err != nil {
			return nil, err
		}
		if compare(c); len(compared) > maxCompared {
			if err := searchReleased(tier, text, compare); err != nil {
				return nil, err
			}
			break
		}
	}
	slices.SortStableFunc(found, func(a, b Similar) int { return cmp.Compare(b.Similarity, a.Similarity) })
	return found[:min(len(found), maxSimilar)], nil
}

func searchReleased(tier *shared.Tier, text string, visit func(shared.Claim)) error {
	index, err := tier.Index()
	if err != nil {
		return err
	}
	for _, hit := range search.Rank(text, maxSimilar, nil, index) {
		if c, err := find(tier, hit.ID); err == nil && c.Status == quorum.Confirmed {
			visit(c)
		}
	}
	return nil
}
