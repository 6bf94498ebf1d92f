package endorse

import (
	"fmt"
	"slices"

	"github.com/ipfs/go-cid"
)

// A Body is what a record says: a [Charter], [Admission], [Removal], [Offer], [Verdict]
// or [Heartbeat], as a value and not a pointer.
type Body interface {
	kind() Kind
	appendTo(encoder) encoder
}

// A Kind tells the types of [Body] apart.
type Kind uint8

// The kinds of record, numbered as on the wire.
const (
	KindCharter Kind = iota + 1
	KindAdmission
	KindRemoval
	KindOffer
	KindVerdict
	KindHeartbeat
)

// IsRoster reports whether records of this kind decide who is a member.
func (k Kind) IsRoster() bool { return k == KindCharter || k == KindAdmission || k == KindRemoval }

func (k Kind) String() string {
	if k < KindCharter || k > KindHeartbeat {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return [...]string{"charter", "admission", "removal", "offer", "verdict", "heartbeat"}[k-KindCharter]
}

func (d *decoder) body(kind Kind, community ID) Body {
	switch kind {
	case KindCharter:
		return d.charter()
	case KindAdmission:
		return d.admission()
	case KindRemoval:
		return d.removal()
	case KindOffer:
		return d.offer(community)
	case KindVerdict:
		return d.verdict()
	case KindHeartbeat:
		return d.heartbeat()
	}
	d.fail("kind", "unknown")
	return nil
}

// An Offer spells out a claim. Its content travels beside it: see [Record.CheckContent].
type Offer struct {
	Claim Claim
}

func (Offer) kind() Kind { return KindOffer }

func (o Offer) appendTo(e encoder) encoder { return o.Claim.appendTerms(e.array(4)) }

func (d *decoder) offer(community ID) Offer {
	d.tuple("offer", 4)
	claim := Claim{
		Community: community,
		Content:   d.link("content", cid.Raw),
		Use:       d.text("use", MaxUse),
		Expires:   d.time("expiry"),
		Replaces:  d.optionalID("replaces"),
	}
	if err := CheckUse(claim.Use); err != nil {
		d.fail("use", "%w", err)
	}
	if claim.Content.IsEmpty() && claim.Replaces.IsZero() {
		d.fail("content", "empty, though it retracts no claim")
	}
	return Offer{claim}
}

// A VerdictKind is what a verdict says. A voter's highest one is its standing.
type VerdictKind uint8

// The kinds of verdict, from lowest to highest, numbered as on the wire.
const (
	Accept VerdictKind = iota + 1
	Reject
	Dispute
	Withdraw
)

var verdictNames = []string{"accept", "reject", "dispute", "withdraw"}

func (k VerdictKind) String() string {
	if k < Accept || k > Withdraw {
		return fmt.Sprintf("VerdictKind(%d)", uint8(k))
	}
	return verdictNames[k-Accept]
}

// MarshalText implements [encoding.TextMarshaler].
func (k VerdictKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *VerdictKind) UnmarshalText(text []byte) error {
	i := slices.Index(verdictNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown verdict %.40q: want accept, reject, dispute or withdraw", text)
	}
	*k = Accept + VerdictKind(i)
	return nil
}

// A Verdict is one member's judgement of one claim. Its strings are the author's word:
// no rule reads them, and they must never reach a planner.
type Verdict struct {
	Claim    ID
	Kind     VerdictKind
	Reviewer string // the kind of reviewer: "person", "command" or "model"
	Model    string // which model, if one judged
	Reason   string // only with a Dispute
}

func (Verdict) kind() Kind { return KindVerdict }

func (v Verdict) appendTo(e encoder) encoder {
	return e.array(5).id(v.Claim).int(int64(v.Kind)).text(v.Reviewer).text(v.Model).text(v.Reason)
}

func (d *decoder) verdict() Verdict {
	d.tuple("verdict", 5)
	v := Verdict{
		Claim:    d.id("claim"),
		Kind:     VerdictKind(d.int("verdict's kind", int(Withdraw))),
		Reviewer: d.name("reviewer", MaxName),
		Model:    d.name("model", MaxModel),
		Reason:   d.text("reason", MaxReason),
	}
	if v.Kind < Accept {
		d.fail("verdict's kind", "missing")
	}
	if v.Reason != "" && v.Kind != Dispute {
		d.fail("reason", "only a dispute has one")
	}
	return v
}

// A Heartbeat commits its author to its roster and to all that it has signed, so that
// whoever relays it cannot hide any of that. It is not part of a community's set.
type Heartbeat struct {
	Fingerprint [32]byte
}

func (Heartbeat) kind() Kind { return KindHeartbeat }

func (h Heartbeat) appendTo(e encoder) encoder { return e.array(1).bytes(h.Fingerprint[:]) }

func (d *decoder) heartbeat() (h Heartbeat) {
	d.tuple("heartbeat", 1)
	d.fixed("fingerprint", h.Fingerprint[:])
	return h
}
