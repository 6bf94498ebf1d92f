package roster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/witan/witan/endorse"
)

// A State says whether a member was removed, and how.
type State string

// The states of a member.
const (
	Active  State = "active"
	Retired State = "retired" // its records dated before the cut-off still count
	Revoked State = "revoked" // none of its records counts
)

// A Member is an admitted key. Members are comparable, so two rosters can be compared key by key.
type Member struct {
	Key      endorse.Key
	Voter    string // the vote that its verdicts count under; empty if it has none
	Family   string // the same for all keys of a voter
	Hub      bool   // admitted with no vote
	Conflict bool   // admitted under two voters, or as both hub and voter, so it has no vote
	Steward  bool   // named by the current charter, whatever its State
	State    State
	Cutoff   endorse.Time // if Retired
	Since    endorse.Time // the date of its earliest admission
}

// Counts reports whether a verdict by m, dated at, counts.
func (m Member) Counts(at endorse.Time) bool {
	return m.Voter != "" && (m.State == Active || at < m.Cutoff)
}

// membership is derived afresh from a roster's records, which are few.
type membership struct {
	members map[endorse.Key]Member
	cutoffs map[endorse.Key]endorse.Time // a removal may arrive before its admission
	voters  map[string]string
}

// newMembership needs changes in order of time.
func newMembership(c chain, changes []endorse.Verified) membership {
	s := membership{map[endorse.Key]Member{}, map[endorse.Key]endorse.Time{}, map[string]string{}}
	if len(c) == 0 {
		return s
	}
	families := map[string]string{}
	for _, v := range changes {
		switch body := v.Body().(type) {
		case endorse.Admission:
			s.admit(body, v.Time())
			if body.Family != "" { // the latest wins, so a steward can move a voter
				families[voterOf(body)] = body.Family
			}
		case endorse.Removal:
			if old, ok := s.cutoffs[body.Member]; !ok || body.Cutoff < old {
				s.cutoffs[body.Member] = body.Cutoff
			}
		}
	}
	// The creator is a voter unless an admission says what else it is.
	creator := c[0].Stewards[0]
	if _, ok := s.members[creator]; !ok {
		s.admit(endorse.Admission{Member: creator}, c[0].Time)
	}
	for key, m := range s.members {
		m.Family, m.Steward = families[m.Voter], c.head().hasSteward(key)
		switch cutoff, removed := s.cutoffs[key]; {
		case removed && cutoff == 0:
			m.State = Revoked
		case removed:
			m.State, m.Cutoff = Retired, cutoff
		case m.Voter != "":
			s.voters[m.Voter] = m.Family
		}
		s.members[key] = m
	}
	return s
}

func (s membership) admit(a endorse.Admission, at endorse.Time) {
	m, ok := s.members[a.Member]
	if !ok {
		m = Member{Key: a.Member, Voter: voterOf(a), Hub: a.Hub, State: Active, Since: at}
	} else if m.Voter != voterOf(a) {
		m.Voter, m.Hub, m.Conflict = "", false, true
	}
	s.members[a.Member] = m
}

func voterOf(a endorse.Admission) string {
	if a.Hub || a.Voter != "" {
		return a.Voter
	}
	return a.Member.String()
}

// Member returns what is known of key, if it was ever admitted.
func (r *Roster) Member(key endorse.Key) (Member, bool) {
	m, ok := r.members[key]
	return m, ok
}

// Members returns everyone who was ever admitted, longest-standing first.
func (r *Roster) Members() []Member {
	return slices.SortedFunc(maps.Values(r.members), func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), a.Key.Compare(b.Key))
	})
}

// Voters maps each voter that still has an active key to its family.
func (r *Roster) Voters() map[string]string { return r.voters }

// Removed reports whether key was retired or revoked, even if its admission has not arrived.
func (r *Roster) Removed(key endorse.Key) bool {
	_, ok := r.cutoffs[key]
	return ok
}

// MayConnect reports whether key may gossip, catch up and read content: it is an active
// member, or a steward, since only a charter ends a stewardship.
func (r *Roster) MayConnect(key endorse.Key) bool {
	return r.members[key].State == Active || r.IsSteward(key)
}
