package node

// Status is a peer at a glance. It holds no content.
type Status struct {
	Running   bool     `json:"running" doc:"Whether the peer is on the network"`
	ID        string   `json:"id" doc:"This peer's identity"`
	Home      string   `json:"home"`
	API       string   `json:"api" doc:"The URL of the HTTP API, while the peer runs"`
	Listen    []string `json:"listen" doc:"Where other peers reach this one"`
	Community string   `json:"community" doc:"The community's id, if the peer is in one"`
	Members   int      `json:"members"`
	Connected int      `json:"connected" doc:"Members with a connection to this peer"`
	Waiting   int      `json:"waiting" doc:"Gate requests and claims that wait for the owner"`
	Disputed  int      `json:"disputed" doc:"Claims that this peer accepted and that are now disputed"`
	Records   int      `json:"records"`
	Digest    string   `json:"digest" doc:"Equal on peers that hold the same records"`
	Shadow    bool     `json:"shadow" doc:"Whether the gate only records what it would have stopped"`
	Warnings  []string `json:"warnings" doc:"What the owner should know at once"`
}

// Status reports on the node. It leaves API to whoever serves it.
func (n *Node) Status() (Status, error) {
	s := Status{Running: n.Started(), Home: string(n.Home.Dir)}
	for _, report := range n.reports {
		if err := report(&s); err != nil {
			return Status{}, err
		}
	}
	return s, n.Home.Store.Err()
}
