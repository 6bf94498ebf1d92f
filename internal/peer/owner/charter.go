package owner

import (
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/quorum"
)

// RatedCharter is a charter with its exact risks. Each ceiling comes with what it assumes.
type RatedCharter struct {
	member.Charter
	Risks []member.Risk `json:"risks"`
}

// RatedCharters are the charter in force and the amendments that lack a majority.
type RatedCharters struct {
	RatedCharter
	Amendments []RatedCharter `json:"amendments"`
}

// AmendRequest is a new amendment, or the approval of one that waits.
type AmendRequest struct {
	member.Amendment
	Approve string `json:"approve,omitempty" doc:"The id of an amendment that waits; it takes the place of all changes"`
	member.Reviewers
}

// CreateCommunity founds a community, in which this peer takes seat.
func (o *Owner) CreateCommunity(name string, change quorum.Change, seat member.Seat, assumed member.Reviewers) (RatedCharter, error) {
	return o.signCharter(assumed, func() (member.Charter, error) {
		rule, err := change.Apply(quorum.Params{})
		if err != nil {
			return member.Charter{}, err
		}
		charter, err := o.node.Community.Create(name, rule, seat)
		charter.Warnings = append(charter.Warnings, o.sharingWarnings()...)
		return charter, err
	})
}

// Amend signs an amendment.
func (o *Owner) Amend(in AmendRequest) (RatedCharter, error) {
	return o.signCharter(in.Reviewers, func() (member.Charter, error) {
		switch {
		case in.Approve == "":
			return o.node.Community.Amend(in.Amendment)
		case in.Change != quorum.Change{} || len(in.AddStewards)+len(in.RemoveStewards) > 0:
			return member.Charter{}, invalid("an amendment is approved as it stands, with no further changes")
		}
		return o.node.Community.Approve(in.Approve)
	})
}

// signCharter checks the assumed rates first, since what sign does cannot be undone.
func (o *Owner) signCharter(assumed member.Reviewers, sign func() (member.Charter, error)) (RatedCharter, error) {
	if err := assumed.Validate(); err != nil {
		return RatedCharter{}, err
	}
	charter, err := sign()
	if err != nil {
		return RatedCharter{}, err
	}
	return o.rate(charter, assumed), nil
}

func (o *Owner) rate(charter member.Charter, assumed member.Reviewers) RatedCharter {
	risks, err := o.node.Community.Risks(charter.Rule, assumed)
	if err != nil {
		charter.Warnings = append(charter.Warnings, "its rates cannot be computed: "+err.Error())
	}
	return RatedCharter{charter, risks}
}

// Charter returns the charter in force, without the cost of rating it.
func (o *Owner) Charter() (member.Charter, error) {
	current, _, err := o.node.Community.Charters()
	return current, err
}

// RatedCharters returns the charter and the amendments that wait, with their risks.
func (o *Owner) RatedCharters() (RatedCharters, error) {
	current, waiting, err := o.node.Community.Charters()
	if err != nil {
		return RatedCharters{}, err
	}
	all := RatedCharters{RatedCharter: o.rate(current, member.Reviewers{})}
	for _, amendment := range waiting {
		all.Amendments = append(all.Amendments, o.rate(amendment, member.Reviewers{}))
	}
	return all, nil
}

// Rule returns the community's rule or, until the peer has joined one, the default.
func (o *Owner) Rule() (quorum.Params, error) {
	if joined, err := o.Joined(); err != nil {
		return quorum.Params{}, err
	} else if !joined {
		return quorum.Preset("")
	}
	charter, err := o.Charter()
	return charter.Rule, err
}

// Tune proposes parameters. It changes nothing.
func (o *Owner) Tune(in member.TuneOptions) (member.Tuning, error) {
	tuning, err := o.node.Community.Tune(in)
	if in.Voters == 0 && len(in.Families) == 0 {
		err = hint.With(err, "say how many voters to tune for with --voters")
	}
	return tuning, err
}
