package console

import (
	"cmp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func init() {
	functions["asked"] = asked
	functions["because"] = func(e local.Entry) string {
		what, why := inWords(e)
		return cmp.Or(why, what)
	}
}

// deeds are by an entry's event and result, or by its event alone.
var deeds = map[string]string{
	"write": "Stored", "write quarantined": "Stored for review",
	"request": "Settled a question", "request waiting": "Asked", "request expired": "A question expired unanswered",
	"decision": "Decided", "decision accept": "Accepted", "decision reject": "Rejected",
	"decision would-ask": "Would have asked", "decision would-reject": "Would have rejected",
	"release": "Read", "call": "Called", "display": "Showed to a person",
	"revoke": "Revoked", "revoke superseded": "Superseded", "revoke forgotten": "Forgot", "revoke flagged": "Revoked, on a flag",
	"revoke rejected": "Revoked, by a reject", "revoke claim-evicted": "Revoked, with a claim that was evicted",
	"erase": "Erased", "erase subjects-erased": "Erased all about a customer", "policy": "Changed the policy",
	"vote": "Signed for this peer", "vote accept": "Signed this peer's accept", "vote reject": "Signed this peer's reject",
	"vote dispute": "Signed this peer's dispute", "vote withdraw": "Withdrew this peer's verdict", "vote offer": "Offered to the community",
	"access invited": "Invited", "access changed": "Changed the role of", "access removed": "Removed", "access signed-out": "Signed out",
}

var origins = map[tiers.Op]string{
	tiers.ByImport: "it was imported", tiers.ByRemember: "a person typed it", tiers.ByConfirm: "it was confirmed",
	tiers.ByWrite: "an agent's note", tiers.ByArgument: "what an agent wanted to pass on", tiers.ByCall: "a tool's output",
	tiers.ByHook: "a host's report", tiers.ByFill: "a value cut from untrusted text", tiers.ByCrystallize: "a summary of untrusted text",
	tiers.ByEach: "a part of untrusted text",
}

// defaultRules are by their ids in the default policy. The owner's own rules are only named.
var defaultRules = map[string]string{
	"notes-allowed": "policy lets an agent write notes", "calls-allowed": "policy allows the call", "review-allowed": "policy lets reviewers decide",
	"person-suffices": "a person said so", "automatic-review-suffices": "the automatic reviewers agreed",
	"reusable": "an earlier accept covers it", "community-for-reading": "the community has confirmed it",
}

var questions = map[gate.Kind]string{
	gate.KindConfirm: "release untrusted text", gate.KindCall: "pass values to a tool", gate.KindNote: "keep a note",
	gate.KindLesson: "keep a lesson", gate.KindShare: "share a lesson", gate.KindForget: "forget a note",
	gate.KindFlag: "take back flagged text", gate.KindRebuilt: "release rebuilt text", gate.KindDocument: "serve a version of a document",
	gate.KindClaim: "vote on a claim",
}

func asked(kind gate.Kind) string { return "whether to " + cmp.Or(questions[kind], string(kind)) }

// inWords says what an entry records, and why. The ledger keeps only codes.
func inWords(e local.Entry) (what, why string) {
	what = cmp.Or(deeds[string(e.Event)+" "+e.Result], deeds[string(e.Event)], capital(string(e.Event)))
	switch {
	case e.Event == local.EventCall:
		why = owner.Ending(e.Result)
	case e.Reason == "":
	case e.Event == local.EventAccess:
		what += " " + e.Reason
	case e.Event == local.EventRequest:
		why = asked(gate.Kind(e.Reason))
	case e.Reason == string(gate.KindDocument):
		why = "as a version of a document"
	case e.Event == local.EventRelease:
		why = "in answer to its " + e.Reason
	case e.Event == local.EventRevoke:
		why = "it was " + e.Reason
	default:
		why = cmp.Or(origins[tiers.Op(e.Reason)], defaultRules[e.Reason], decide.Reason(e.Reason).Words())
	}
	return what, why
}
