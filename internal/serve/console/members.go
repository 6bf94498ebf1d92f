package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
)

func init() {
	page("members", "community", people.Reader, colleague.members)
	form("invite", people.Owner, user.invite)
	form("cancel-invitation", people.Owner, user.cancelInvitation)
	form("enable-invitation", people.Owner, user.enableInvitation)
	form("amend", people.Owner, user.amend).slow = true

	page("member", "community", people.Reader, colleague.member)
	form("retire-member", people.Owner, user.retireMember)
	page("clear-member", "community", people.Owner, user.previewClearMember)
	form("clear-member", people.Owner, user.clearMember)
	page("revoke-member", "community", people.Owner, user.previewRevokeMember)
	form("revoke-member", people.Owner, user.revokeMember).slow = true
}

type membersPage struct {
	communityHead
	Invitations []member.Invitation
}

// MayLeave is false for a steward whose signature the others would need.
func (p membersPage) MayLeave() bool {
	return !p.Seat.Steward || !slices.ContainsFunc(p.Members, func(m member.Peer) bool { return !m.Self && m.State == "active" })
}

func (u colleague) members(url.Values) (any, error) {
	head, err := u.communityHead("members")
	p := membersPage{communityHead: head}
	if err != nil || !head.Seat.Steward {
		return p, err
	}
	o, err := u.Owner()
	if err == nil {
		p.Invitations, err = o.Invitations()
	}
	return p, err
}

func (u user) invite(r *http.Request) (outcome, error) {
	uses, err := strconv.Atoi(r.PostFormValue("uses"))
	if err != nil || uses < 1 {
		return outcome{}, fmt.Errorf("%w: the number of uses must be 1 or more", gate.ErrInvalid)
	}
	seat := member.Seat{Voter: strings.TrimSpace(r.PostFormValue("voter")), Family: strings.TrimSpace(r.PostFormValue("family")), Hub: r.PostForm.Has("hub")}
	invitation, err := u.Invite(owner.InviteRequest{Seat: seat, Uses: uses})
	return outcome{
		Message:  "Send this privately, to run or to paste into the other peer's console. It is shown only once.",
		Warnings: invitation.Warnings, Secret: joinCommand + invitation.Text,
	}, err
}

func (u user) cancelInvitation(r *http.Request) (outcome, error) {
	return outcome{Message: "Cancelled. It admits nobody else.", Next: "members"}, u.CancelInvitation(r.PostFormValue("id"))
}

func (u user) enableInvitation(r *http.Request) (outcome, error) {
	_, err := u.EnableInvitations(r.PostFormValue("id"), false)
	return outcome{Message: "Enabled.", Next: "members"}, err
}

func (u user) amend(r *http.Request) (outcome, error) {
	stewards := member.Amendment{AddStewards: r.PostForm["add-steward"], RemoveStewards: r.PostForm["remove-steward"]}
	charter, err := u.Amend(owner.AmendRequest{Amendment: stewards, Approve: r.PostFormValue("approve")})
	message := "The charter is amended."
	if !charter.Adopted {
		message = "Signed. It waits for a majority of the stewards."
	}
	return outcome{Message: message, Warnings: charter.Warnings, Next: "members"}, err
}

type memberPage struct {
	member.Peer
	Seat        seat
	OnlySteward bool
}

func findMember(members []member.Peer, id string) (member.Peer, error) {
	if i := slices.IndexFunc(members, func(m member.Peer) bool { return m.ID == id }); i >= 0 {
		return members[i], nil
	}
	return member.Peer{}, member.ErrUnknownMember
}

func (u colleague) member(query url.Values) (any, error) {
	members, err := u.Members()
	if err != nil {
		return nil, err
	}
	m, err := findMember(members, query.Get("id"))
	others := slices.ContainsFunc(members, func(other member.Peer) bool { return other.Steward && other.ID != m.ID })
	return memberPage{m, u.seatAmong(members), m.Steward && !others}, err
}

func (u user) memberNamed(id string) (member.Peer, error) {
	members, err := u.Members()
	if err != nil {
		return member.Peer{}, err
	}
	return findMember(members, id)
}

func (u user) retireMember(r *http.Request) (outcome, error) {
	m, err := u.memberNamed(r.PostFormValue("id"))
	here := link("member", "id", m.ID)
	switch {
	case err != nil:
		return outcome{}, err
	case m.State == "revoked":
		return outcome{}, stale{"This member has been revoked meanwhile, so its votes are undone. Nothing was changed.", here}
	case m.State == "retired":
		return outcome{}, stale{"This member was already retired.", here}
	}
	removal, err := u.RetireMember(m.ID)
	return outcome{Message: "Retired. Its earlier votes still count.", Warnings: removal.Warnings, Next: here}, err
}

type revokeMemberPage struct {
	Member member.Peer
	member.RevocationPreview
	Seal string
}

func (u user) foreseeRevoking(id string) (p revokeMemberPage, err error) {
	if p.Member, err = u.memberNamed(id); err != nil {
		return p, err
	} else if p.Member.State == "revoked" {
		return p, stale{"This member is already revoked", link("member", "id", id)}
	}
	p.RevocationPreview, err = u.PreviewRevokeMember(id)
	p.Seal = seal(p.Members, p.Falling, p.Rising)
	return p, err
}

func (u user) previewRevokeMember(query url.Values) (any, error) {
	return u.foreseeRevoking(query.Get("id"))
}

func (u user) revokeMember(r *http.Request) (outcome, error) {
	id := r.PostFormValue("id")
	if p, err := u.foreseeRevoking(id); err != nil {
		return outcome{}, err
	} else if p.Seal != r.PostFormValue("seal") {
		return outcome{}, stale{"What would fall has changed since it was shown, so nothing was revoked.", link("revoke-member", "id", id)}
	}
	removal, err := u.RevokeMember(id)
	return outcome{Message: "Revoked. Its votes are undone.", Warnings: removal.Warnings, Next: link("member", "id", id)}, err
}

type clearMemberPage struct {
	Peer member.Peer
	member.Clearance
	Seal string
}

func (u user) foreseeClearing(id string) (p clearMemberPage, err error) {
	if p.Peer, err = u.memberNamed(id); err != nil {
		return p, err
	}
	p.Clearance, err = u.PreviewClearMember(id)
	stakes := []any{p.Failed}
	for _, claim := range p.Claims {
		stakes = append(stakes, claim.ID)
	}
	p.Seal = seal(stakes...)
	return p, err
}

func (u user) previewClearMember(query url.Values) (any, error) {
	return u.foreseeClearing(query.Get("id"))
}

func (u user) clearMember(r *http.Request) (outcome, error) {
	id := r.PostFormValue("id")
	if p, err := u.foreseeClearing(id); err != nil {
		return outcome{}, err
	} else if p.Seal != r.PostFormValue("seal") {
		return outcome{}, stale{"What would be released has changed since it was shown, so nothing was cleared.", link("clear-member", "id", id)}
	}
	done, err := u.ClearMember(id)
	return outcome{Message: fmt.Sprintf("Cleared, with %s that waited for it.", count(len(done.Claims), "claim")), Next: link("member", "id", id)}, err
}
