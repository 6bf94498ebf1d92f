package member

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Sharing a source is a three-way comparison, as a merge is: of this peer's text,
// the community's latest, and what this source last shared. Only what changed
// here is offered, so a file that nobody touched never undoes another member's
// correction. A source with no history, as in a fresh CI job, takes the
// community's earlier versions for one.
//
// Each offer replaces the end of its chain, confirmed or not. Were it to replace
// the last confirmed version, two edits in a row would be each other's rivals.

// A Collection is a source's documents, as they are to be shared.
type Collection struct {
	Name      string
	Documents []Local
	// History has, by name, what this source last shared.
	History map[string]Last
	// Expires, if set, is for each offer whose document has no expiry of its own. Forever is for none.
	Expires time.Time
	Forever bool
	// Append retracts nothing, and Force offers also what would undo others' work or appeal an eviction.
	Append, Force bool
}

// Local is a document's confirmed text, under its name in the community.
type Local struct {
	Name, Text string
	Expires    time.Time
	// Stays, if set, says why it may not leave this peer. The community's copy is left alone.
	Stays string
}

// Last is a document as this source last shared it.
type Last struct {
	// Version is the digest of its text, or empty if that was since taken back.
	Version string
	Expires time.Time
	// Deleted means that its deletion has been offered already.
	Deleted bool
}

// The kinds of [Difference].
const (
	Added     = "added"
	Changed   = "changed"
	Renamed   = "renamed"
	Retracted = "retracted"
	Unchanged = "unchanged"
	Left      = "left"
)

// A Difference is what sharing does about one document.
type Difference struct {
	Document    string   `json:"document"`
	Change      string   `json:"change" enum:"added,changed,renamed,retracted,unchanged,left"`
	From        string   `json:"from,omitempty" doc:"Its name before a rename"`
	Note        string   `json:"note,omitempty" doc:"Why it is left, or what else the owner should know"`
	Unpublished bool     `json:"unpublished,omitempty" doc:"It is left, although this source has something new to say"`
	Claims      []string `json:"claims" doc:"Those that are offered for it"`
	Key         string   `json:"key,omitempty" doc:"Names exactly these offers"`

	// Current holds the claims that spell this peer's version, the first part first. Past holds those that they would hide.
	Current []string `json:"-"`
	Past    []string `json:"-"`
	offers  []offer
}

type offer struct {
	terms endorse.Claim
	text  string
}

// Compare returns what [Member.Publish] would offer for each document, with the retractions last. It signs nothing.
func (m *Member) Compare(c Collection) ([]Difference, error) {
	tier, err := m.Tier()
	if err != nil {
		return nil, err
	}
	theirs, err := tier.Documents(c.Name)
	x := &comparison{Collection: c, tier: tier, theirs: map[string]shared.Document{}, err: err}
	for _, d := range theirs {
		x.theirs[d.Name] = d
	}
	missing := x.missing()
	renamed := x.renames(missing)
	var differences []Difference
	for _, local := range c.Documents {
		differences = append(differences, x.update(local, x.theirs[cmp.Or(renamed[local.Name], local.Name)]))
		delete(missing, renamed[local.Name])
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		differences = append(differences, x.retract(missing[name]))
	}
	return differences, x.err
}

type comparison struct {
	Collection
	tier   *shared.Tier
	theirs map[string]shared.Document
	err    error // the first failure to read
}

// live returns the heads that still say something under a document's name, this peer's own first.
func live(d shared.Document) (heads []shared.Head) {
	for _, h := range d.Heads {
		part, named := document.Parse(h.Text)
		if h.Content.IsEmpty() || named && part.Name != d.Name || slices.ContainsFunc(heads, func(o shared.Head) bool { return o.ID == h.ID }) {
			continue
		}
		if h.Ours {
			heads = slices.Insert(heads, 0, h)
		} else {
			heads = append(heads, h)
		}
	}
	return heads
}

// missing returns the community's documents that the source does not have.
func (x *comparison) missing() map[string]shared.Document {
	if x.Append {
		return nil
	}
	missing := maps.Clone(x.theirs)
	for _, local := range x.Documents {
		delete(missing, local.Name)
	}
	maps.DeleteFunc(missing, func(_ string, d shared.Document) bool { return len(live(d)) == 0 })
	return missing
}

// deleted reports whether a missing document went from this source, and was not just never in it.
func (x *comparison) deleted(name string) bool {
	last, had := x.History[name]
	return had && !last.Deleted || len(x.History) == 0 || x.Force
}

// renames returns, by new name, the deleted document that a new one is the same as, or nearly.
func (x *comparison) renames(missing map[string]shared.Document) map[string]string {
	byText, renamed := map[string][]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		if x.deleted(name) {
			whole, err := x.tier.Whole(live(missing[name])[0].Claim)
			part, _ := document.Parse(whole.Text)
			// The version that was shared from here counts, or a rename would hide that it undoes a correction.
			key := cmp.Or(x.History[name].Version, document.Digest(part.Text))
			byText[key], x.err = append(byText[key], name), cmp.Or(x.err, err)
		}
	}
	var fresh []Local
	for _, local := range x.Documents {
		switch key := document.Digest(local.Text); {
		case local.Stays != "" || len(live(x.theirs[local.Name])) > 0:
		case len(byText[key]) > 0:
			renamed[local.Name], byText[key] = byText[key][0], byText[key][1:]
		default:
			fresh = append(fresh, local)
		}
	}
	gone := slices.Concat(slices.Collect(maps.Values(byText))...)
	if slices.Sort(gone); len(gone) > maxMissing {
		return renamed
	}
	for _, name := range gone {
		old, _ := document.Parse(live(missing[name])[0].Text)
		best, likeness := "", nearDuplicate
		for _, local := range fresh {
			if renamed[local.Name] == "" && alikeInSize(old.Text, local.Text) {
				if similarity := visible.Similarity(old.Text, local.Text); similarity > likeness {
					best, likeness = local.Name, similarity
				}
			}
		}
		if best != "" {
			renamed[best] = name
		}
	}
	return renamed
}

func alikeInSize(a, b string) bool { return 2*min(len(a), len(b)) > max(len(a), len(b)) }

// update compares one of the source's documents with the community's, which a rename finds under another name.
func (x *comparison) update(local Local, theirs shared.Document) Difference {
	d := Difference{Document: local.Name, Change: Added}
	parts, err := document.Split(local.Name, local.Text)
	switch secrets := visible.Secrets(local.Name + "\n" + local.Text); {
	case local.Stays != "":
		return d.left("%s", local.Stays)
	case len(secrets) > 0:
		return d.left("it seems to hold a secret (%s), so it stays on this peer", strings.Join(secrets, ", "))
	case err != nil:
		return d.left("%v", err)
	case CheckText(parts[0].Text) != nil || strings.ContainsRune(local.Text, 0):
		return d.left("it is not text that a reviewer could read")
	}
	heads := live(theirs)
	same := slices.IndexFunc(heads, func(h shared.Head) bool { return spells(h.Text, parts[0]) })
	var head shared.Head
	if len(heads) > 0 {
		head, d.Change = heads[max(same, 0)], Changed
	} else if i := slices.IndexFunc(theirs.Heads, func(h shared.Head) bool { return h.Content.IsEmpty() }); i >= 0 {
		head = theirs.Heads[i]
	}
	if d.Change == Changed && theirs.Name != local.Name {
		d.Change, d.From = Renamed, theirs.Name
	}
	// Reviewers see a difference from the last confirmed version, which would not show that this one is lost.
	unseen := slices.IndexFunc(heads, func(h shared.Head) bool { return !h.Ours && h.Status == quorum.Candidate && !h.Own.Objects() })
	expires, lapsed := x.expiry(local, head, same >= 0)
	switch {
	case lapsed:
		return d.left("the community's copy has expired; to renew it, add --expires")
	case unseen >= 0 && same < 0 && !x.Force && !x.behind(local, parts[0], theirs):
		return d.left("another member's version waits for review, and this would undo it; answer claim %s first, or add --force", heads[unseen].ID)
	case same >= 0 && len(heads) > 1 && !x.Force:
		return d.left("claim %s is a rival version; to retract it, add --force", heads[(same+1)%len(heads)].ID)
	}

	if same >= 0 && expires == head.Expires {
		d.Current = []string{head.ID.String()}
	} else if x.offer(&d, parts[0], expires, head.ID); d.Change != Left && same < 0 && x.behind(local, parts[0], theirs) {
		return d.passed("the community's copy has moved on, and this one has not changed; take its text with peer export --format markdown, or add --force")
	}
	if d.Change != Left {
		x.updateParts(&d, parts[1:], expires, theirs.Parts, head)
	}
	if d.Change == Left {
		return d
	}
	for _, h := range heads {
		if h.ID != head.ID {
			x.offerRetraction(&d, h.ID)
		}
		if !h.Ours && !spells(h.Text, parts[0]) {
			d.Note = "it takes the place of a version that another member offered"
		}
	}
	if d.Past = texts(head.Hides); !head.ID.IsZero() && head.ID.String() != d.Current[0] {
		d.Past = append(d.Past, head.ID.String())
	}
	if len(d.offers) == 0 {
		if d.Change = Unchanged; head.Status == quorum.Disputed {
			d.Note = "it is disputed: peer claims show " + head.ID.String()
		}
	}
	return d
}

// spells reports whether a claim's content is a part, under any of its spellings.
func spells(content string, part document.Part) bool {
	theirs, _ := document.Parse(content)
	part.Again = theirs.Again
	return part.String() == content
}

// expiry keeps the community's unless the document or the owner gives another. The
// owner's is a duration, so it leaves alone what has not changed, or every run would renew it.
func (x *comparison) expiry(local Local, head shared.Head, same bool) (_ endorse.Time, lapsed bool) {
	last, had := x.History[local.Name]
	switch kept := same && had && last.Expires.Equal(local.Expires); {
	case !local.Expires.IsZero() && !kept:
		return endorse.TimeOf(local.Expires), false
	case x.Forever && local.Expires.IsZero():
		return 0, false
	case !x.Expires.IsZero() && (!same || head.Expired || head.Expires == 0):
		return endorse.TimeOf(x.Expires), false
	case local.Expires.IsZero() && !last.Expires.IsZero():
		return 0, false
	}
	return head.Expires, head.Expired
}

// behind reports whether offering a text would only undo what was done since it was shared.
func (x *comparison) behind(local Local, first document.Part, theirs shared.Document) bool {
	if x.Force || len(theirs.Heads) == 0 {
		return false
	}
	if last, had := x.History[theirs.Name]; had {
		first.Name = theirs.Name
		onlyRenamed := slices.ContainsFunc(live(theirs), func(h shared.Head) bool { return spells(h.Text, first) })
		return last.Version == document.Digest(local.Text) && !onlyRenamed
	}
	return x.outdated(first, theirs) || x.outdated(first, x.theirs[local.Name])
}

// outdated reports whether a text is an earlier version of a document, which another member has since changed.
func (x *comparison) outdated(first document.Part, theirs shared.Document) bool {
	first.Name = theirs.Name
	earlier, err := x.tier.ClaimsFor(endorse.ContentIDOf([]byte(first.String())), endorse.UseRead)
	x.err = cmp.Or(x.err, err)
	isHead := func(c shared.Claim) bool {
		return slices.ContainsFunc(theirs.Heads, func(h shared.Head) bool { return h.ID == c.ID })
	}
	others := slices.ContainsFunc(theirs.Heads, func(h shared.Head) bool { return !h.Ours })
	return others && len(earlier) > 0 && !slices.ContainsFunc(earlier, isHead)
}

// updateParts keeps the later parts that are the same, and has each new one replace an old one, in order.
func (x *comparison) updateParts(d *Difference, parts []document.Part, expires endorse.Time, theirs []shared.Claim, head shared.Head) {
	first, _ := document.Parse(head.Text)
	place := func(c shared.Claim) int {
		part, _ := document.Parse(c.Text)
		return slices.Index(first.Rest, document.Digest(part.Text))
	}
	spare := slices.SortedStableFunc(slices.Values(theirs), func(a, b shared.Claim) int { return place(a) - place(b) })
	var fresh []document.Part
	for i, part := range parts {
		if slices.ContainsFunc(parts[:i], func(p document.Part) bool { return p.Text == part.Text }) {
			continue
		}
		if at := slices.IndexFunc(spare, func(c shared.Claim) bool { return c.Expires == expires && spells(c.Text, part) }); at >= 0 {
			d.Current, spare = append(d.Current, spare[at].ID.String()), slices.Delete(spare, at, at+1)
		} else {
			fresh = append(fresh, part)
		}
	}
	for _, part := range fresh {
		var old endorse.ID
		if len(spare) > 0 {
			old, spare = spare[0].ID, spare[1:]
		}
		if x.offer(d, part, expires, old); d.Change == Left {
			return
		}
	}
	for _, old := range spare {
		x.offerRetraction(d, old.ID)
	}
}

// offer adds a part's claim to d, or leaves d if the community or this peer has said no to that very claim.
func (x *comparison) offer(d *Difference, part document.Part, expires endorse.Time, replaces endorse.ID) {
	for {
		o := x.draft(part.String(), expires, replaces)
		known, found := x.known(o)
		switch refused := known.Status == quorum.Evicted || known.Own > quorum.Accept; {
		case known.Erased:
			*d = d.left("its claim was erased on this peer")
		case refused && !x.Force:
			*d = d.left("this version was refused: see peer claims show %s; edit it, or add --force to appeal", known.ID)
		case refused && !known.Replaced():
			replaces = known.ID
			continue
		case found: // it heads no chain, so something replaces it
			part.Again++
			continue
		default:
			d.add(o)
			d.Current = append(d.Current, o.terms.ID().String())
		}
		return
	}
}

func (x *comparison) retract(theirs shared.Document) Difference {
	d := Difference{Document: theirs.Name, Change: Retracted}
	if !x.deleted(theirs.Name) {
		return d.passed("the community has it, though not from this source; to retract it, add --force")
	}
	for _, h := range live(theirs) {
		x.offerRetraction(&d, h.ID)
		if d.Past = append(append(d.Past, texts(h.Hides)...), h.ID.String()); !h.Ours {
			d.Note = "another member offered its latest version"
		}
	}
	if len(d.offers) == 0 {
		return d.left("its retraction was refused; to appeal, add --force")
	}
	d.Current = slices.Clone(d.Claims)
	for _, part := range theirs.Parts {
		x.offerRetraction(&d, part.ID)
	}
	return d
}

// offerRetraction adds none that was refused before, except to appeal it.
func (x *comparison) offerRetraction(d *Difference, claim endorse.ID) {
	o := x.draft("", 0, claim)
	if _, found := x.known(o); !found {
		d.add(o)
	} else if x.Force {
		x.offerRetraction(d, o.terms.ID())
	}
}

func (x *comparison) draft(text string, expires endorse.Time, replaces endorse.ID) offer {
	content := endorse.ContentIDOf([]byte(text))
	return offer{endorse.Claim{Community: x.tier.Community(), Content: content, Use: endorse.UseRead, Expires: expires, Replaces: replaces}, text}
}

// known returns an offer's claim, and reports whether it has been offered.
func (x *comparison) known(o offer) (shared.Claim, bool) {
	c, err := x.tier.Standing(o.terms.ID())
	if !errors.Is(err, shared.ErrUnknownClaim) {
		x.err = cmp.Or(x.err, err)
	}
	return c, c.Offered
}

// add leaves the expiry out of the key, since one that is given as a duration moves with the clock.
func (d *Difference) add(o offer) {
	d.offers, d.Claims = append(d.offers, o), append(d.Claims, o.terms.ID().String())
	d.Key = document.Digest(d.Key + d.Document + o.terms.Content.String() + o.terms.Replaces.String())
}

func (d Difference) left(format string, args ...any) Difference {
	return Difference{Document: d.Document, Change: Left, Unpublished: true, Note: fmt.Sprintf(format, args...)}
}

// passed leaves a document of which this source has nothing new to say.
func (d Difference) passed(why string) Difference {
	return Difference{Document: d.Document, Change: Left, Note: why}
}
