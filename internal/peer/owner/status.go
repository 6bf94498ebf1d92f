package owner

import "fmt"

// Status is a peer at a glance. It holds no content.
type Status struct {
	Running   bool     `json:"running" doc:"Whether the peer is on the network"`
	ID        string   `json:"id" doc:"This peer's identity"`
	Home      string   `json:"home"`
	Holder    Holder   `json:"holder" enum:"command,background,service,up,program" doc:"What has the home open"`
	Process   int      `json:"process" doc:"Its process id"`
	API       string   `json:"api" doc:"The URL of the HTTP API, while the peer runs"`
	Listen    []string `json:"listen" doc:"Where other peers reach this one"`
	Community string   `json:"community" doc:"The community's id, if the peer is in one"`
	Members   int      `json:"members"`
	Connected int      `json:"connected" doc:"Members with a connection to this peer"`
	Waiting   int      `json:"waiting" doc:"Gate requests, changes to documents and claims that wait for the owner"`
	Disputed  int      `json:"disputed" doc:"Claims that this peer accepted and that are now disputed"`
	Records   int      `json:"records"`
	Digest    string   `json:"digest" doc:"Equal on peers that hold the same records"`
	Shadow    bool     `json:"shadow" doc:"Whether the gate only records what it would have stopped"`
	Warnings  []string `json:"warnings" doc:"What the owner should know at once"`

	HeldBack    int  `json:"held_back" doc:"Confirmed claims that are withheld because their authors are barred"`
	Stalled     int  `json:"stalled" doc:"Offered claims that nobody has settled for over a day"`
	MoreStalled bool `json:"more_stalled,omitempty" doc:"Only the latest were counted"`

	ExpiringSoon  int `json:"expiring_soon" doc:"Notes and lessons that expire within a week unless they are answered"`
	ExpiredLately int `json:"expired_lately" doc:"Requests that expired unanswered in the last week"`

	SuspendedTokens      int `json:"suspended_tokens" doc:"Agents' tokens that a restore suspended"`
	SuspendedInvitations int `json:"suspended_invitations" doc:"Open invitations that a restore suspended"`
}

// Status reports on the peer. It leaves Holder, Process and API to whoever serves it.
func (o *Owner) Status() (Status, error) {
	s := Status{Running: o.node.Started(), Home: string(o.node.Home.Dir)}
	if err := o.node.Home.Store.Check(); err != nil {
		return Status{}, err
	}
	if err := o.node.Home.CheckFiles(); err != nil {
		s.Warnings = append(s.Warnings, err.Error())
	}
	for _, report := range []func(*Status) error{o.reportGate, o.reportDocuments, o.reportCommunity, o.reportEmbeddings, o.reportReader, o.reportSuspended} {
		if err := report(&s); err != nil {
			return Status{}, err
		}
	}
	return s, o.node.Home.Store.Err()
}

const shadowWarning = "SHADOW MODE IS ON: the gate records what it would have stopped, and stops nothing. " +
	"Turn it off with: peer config set gate.shadow false"

func (o *Owner) reportGate(s *Status) error {
	if s.Shadow = o.gate().Setup().Shadow; s.Shadow {
		s.Warnings = append(s.Warnings, shadowWarning)
	}
	waiting, err := o.gate().Waiting()
	if err != nil {
		return err
	}
	expiries, err := o.gate().Expiries()
	s.Waiting, s.ExpiringSoon, s.ExpiredLately = s.Waiting+waiting, expiries.Soon, expiries.Lately
	return err
}

func (o *Owner) reportCommunity(s *Status) error {
	c, err := o.node.Community.Status()
	s.ID, s.Listen, s.Community, s.Members, s.Connected = c.ID, c.Listen, c.Community, c.Members, c.Connected
	s.Records, s.Digest, s.Disputed = c.Records, c.Digest, len(c.Disputed)
	s.HeldBack, s.Stalled, s.MoreStalled = c.HeldBack, c.Stalled, c.MoreStalled
	s.Waiting += c.Waiting
	s.Warnings = append(s.Warnings, c.Warnings...)
	return err
}

func (o *Owner) reportEmbeddings(s *Status) error {
	warn := func(format string, args ...any) { s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...)) }
	if _, unusable := o.node.Embeddings.Settings(); unusable != nil {
		warn("the search.embed_* settings are not in use: %v", unusable)
	}
	status, err := o.node.Embeddings.Status()
	if status.Failure != nil {
		warn("the embedding endpoint is failing, so searches may go by words alone: %v", status.Failure)
	}
	if status.Behind > 0 {
		warn("embeddings are catching up, while a peer runs; texts found only by their words: at least %d", status.Behind)
	}
	return err
}

func (o *Owner) reportReader(s *Status) error {
	if err := o.node.ReaderError(); err != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the reader.* settings are not in use: %v", err))
	}
	return nil
}
