package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/quorum"
)

func init() {
	page("community", "community", people.Reader, colleague.community)
	form("create-community", people.Owner, user.createCommunity).slow = true
	form("join", people.Owner, user.join).slow = true
	form("leave", people.Owner, user.leave).slow = true
	functions["subjectOf"] = subjectOf
	functions["lessCommand"] = func(warning string) string { return showCommand.ReplaceAllString(warning, ".") }
	page("safety", "safety", people.Owner, user.safety)
}

// A communityHead stands above each of the community's pages.
type communityHead struct {
	// Charter is nil if the peer is in no community.
	Charter    *member.Charter
	Amendments []member.Charter
	Members    []member.Peer
	Seat       seat
	Tab        string
}

func (u colleague) communityHead(tab string) (h communityHead, err error) {
	charter, amendments, err := u.Charters()
	if errors.Is(err, member.ErrNoCommunity) {
		return communityHead{Seat: u.seatAmong(nil)}, nil
	} else if err != nil {
		return h, err
	}
	members, err := u.Members()
	return communityHead{&charter, amendments, members, u.seatAmong(members), tab}, err
}

type communityPage struct {
	communityHead
	Status string
	Counts []statusCount
	Claims []claimRow
	More   string
}

type statusCount struct {
	Status string
	Claims int
}

func (u colleague) community(query url.Values) (any, error) {
	head, err := u.communityHead("community")
	p := communityPage{communityHead: head, Status: query.Get("status")}
	if err != nil || head.Charter == nil {
		return p, err
	}
	counts, err := u.CountClaims()
	if err != nil {
		return nil, err
	}
	for _, status := range []quorum.Status{quorum.Candidate, quorum.Confirmed, quorum.Disputed, quorum.Evicted} {
		p.Counts = append(p.Counts, statusCount{status.String(), counts[status]})
	}
	const rows = pageRows / 2
	filter := member.Filter{Status: p.Status, After: query.Get("after"), Limit: rows + 1}
	if p.Status == "stalled" {
		filter.Status, filter.Stalled = "", true
	}
	claims, err := u.Claims(filter)
	if len(claims) > rows {
		claims = claims[:rows]
		p.More = with("community", query, "after", claims[rows-1].ID)
	}
	for _, claim := range claims {
		p.Claims = append(p.Claims, rowOf(claim, p.Seat))
	}
	return p, err
}

func (u user) createCommunity(r *http.Request) (outcome, error) {
	charter, err := u.CreateCommunity(strings.TrimSpace(r.PostFormValue("name")), quorum.Change{Preset: r.PostFormValue("preset")}, member.Seat{}, member.Reviewers{})
	return outcome{Message: "Created. Now invite other peers.", Warnings: charter.Warnings, Next: "members"}, err
}

const joinCommand = "peer community join "

func (u user) join(r *http.Request) (outcome, error) {
	charter, err := u.Join(r.Context(), strings.TrimPrefix(strings.TrimSpace(r.PostFormValue("invitation")), joinCommand))
	return outcome{Message: "Joined.", Warnings: charter.Warnings, Next: "community"}, err
}

func (u user) leave(r *http.Request) (outcome, error) {
	planned, err := u.PreviewLeave()
	if err != nil {
		return outcome{}, err
	}
	loss := fmt.Sprintf("this peer deletes its copy of the community, with its %s", count(planned.Confirmed, "confirmed claim"))
	if ask, ok := unconfirmed(r, question{Title: "Leave " + planned.Name + "?", Warnings: append([]string{loss}, planned.Warnings...), Yes: "Leave"}); ok {
		return ask, nil
	}
	left, err := u.Leave(r.Context())
	if left.Retire != "" {
		left.Warnings = append(left.Warnings, "the others count this peer as a member until a steward retires "+left.Retire)
	}
	return outcome{Message: "This peer has left. Its own memory stays.", Warnings: left.Warnings, Next: "community"}, err
}

var (
	claimOrMember = lazy.Regexp(`\b(?:bafy|12D3)\w{40,}`)
	// showCommand ends some warnings. A page has a link in its place.
	showCommand = lazy.Regexp(`: peer claims show \w+$`)
)

// subjectOf returns the page of the claim or member that a warning names, if any. A warning itself gives only a command.
func subjectOf(warning string) string {
	switch id := claimOrMember.FindString(warning); {
	case id == "":
		return ""
	case owner.IsClaim(id):
		return link("claim", "id", id)
	default:
		return link("member", "id", id)
	}
}
