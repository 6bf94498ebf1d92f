package api

import (
	"context"
	"net/http"
	"time"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/tiers/local"
)

func init() {
	explain(local.ErrLedgerBroken, http.StatusConflict, "ledger_broken", "keep this home as evidence, and restore a backup into a new one")
}

// AuditQuery selects a page of the ledger, newest first.
type AuditQuery struct {
	Agent  string    `query:"agent"`
	Tool   string    `query:"tool"`
	Event  string    `query:"event" enum:"write,request,decision,release,call,display,revoke,erase,policy,vote,access"`
	Result string    `query:"result"`
	Read   string    `query:"read" doc:"Only the entries by which conversations read this block or claim, and the calls that they made afterwards"`
	Since  time.Time `query:"since"`
	Before uint64    `query:"before" maximum:"9007199254740991" doc:"Continue below the entry with this seq"`
	Limit  int       `query:"limit" minimum:"0" maximum:"1000"`
}

// Audit lists ledger entries.
var Audit = get("audit", "/v1/audit", "List ledger entries",
	func(_ context.Context, o *owner.Owner, in AuditQuery) ([]local.Entry, error) {
		return o.Audit(keeper.AuditFilter{
			Agent: in.Agent, Tool: in.Tool, Event: local.Event(in.Event), Result: in.Result, Since: in.Since, Before: in.Before, Read: o.WholeID(in.Read),
		}, in.Limit)
	})

// VerifyLedger checks the hash chain and replays every policy answer.
var VerifyLedger = get("verify-ledger", "/v1/audit/verify", "Verify the whole ledger",
	noInput((*owner.Owner).VerifyLedger))

// CallID is the seq of a tool call's ledger entry.
type CallID struct {
	Call uint64 `path:"call"`
}

// Why traces a tool call's arguments to their sources and decisions.
var Why = get("why", "/v1/audit/calls/{call}", "Trace a tool call's arguments",
	func(_ context.Context, o *owner.Owner, in CallID) (keeper.Trace, error) { return o.Why(in.Call) })

// SuggestQuery selects the calls that suggestions are drawn from.
type SuggestQuery struct {
	Agent string    `query:"agent"`
	Tool  string    `query:"tool"`
	Since time.Time `query:"since"`
}

// Suggest returns the list entries and rules that would have saved the most questions in shadow mode.
var Suggest = get("suggest", "/v1/audit/suggestions", "Suggest list entries and rules from shadow mode's calls",
	func(_ context.Context, o *owner.Owner, in SuggestQuery) (keeper.Suggestions, error) {
		return o.Suggest(keeper.AuditFilter{Agent: in.Agent, Tool: in.Tool, Since: in.Since})
	})

// ConfirmedSuggestions names suggestions, and the query that gave them.
type ConfirmedSuggestions struct {
	IDs   []string  `json:"ids" minItems:"1" maxItems:"1000"`
	Agent string    `json:"agent,omitempty"`
	Tool  string    `json:"tool,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// AcceptSuggestions adds the entries and rules that the owner confirms.
var AcceptSuggestions = post("accept-suggestions", "/v1/audit/suggestions", "Confirm suggestions",
	func(_ context.Context, o *owner.Owner, in ConfirmedSuggestions) ([]keeper.Suggestion, error) {
		return o.AcceptSuggestions(keeper.AuditFilter{Agent: in.Agent, Tool: in.Tool, Since: in.Since}, in.IDs)
	})
