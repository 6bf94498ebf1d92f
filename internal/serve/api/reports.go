package api

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// HostReport is a host's word on what its agent was asked, or read.
type HostReport struct {
	Text      string `json:"text" minLength:"1"`
	Source    string `json:"source,omitempty" doc:"Where the agent read the text. Without one, the text is the owner's latest request."`
	Namespace string `json:"namespace,omitempty" doc:"That of the conversations that it is about; by default the agent's first."`
	Subject   string `json:"subject,omitempty" doc:"Theirs too. A request is shown only in the panes of the same namespace and subject."`
}

// Report adds to panes and lineage, and grants no trust.
var Report = post("report", "/v1/planner/report", "Report the owner's latest request, or what you read with a tool of your own",
	func(ctx context.Context, p planner, in HostReport) (None, error) {
		err := p.node.Report(p.agent, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject}, in.Source, in.Text)
		if errors.Is(err, gate.ErrInvalid) {
			return None{}, p.misplaced(err, in.Subject)
		}
		return None{}, opaque(ctx, err)
	})
