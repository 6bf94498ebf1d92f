package console

import (
	"cmp"
	"fmt"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

// A button is one answer to a pane, with what it will do.
type button struct {
	Value, Label, Key, Class string
	Does                     string
	// Final says in a word or two why it cannot be undone. Then its key only selects it.
	Final string
}

var finalities = map[keeper.Finality]string{
	keeper.FinalSigned: "signed", keeper.FinalCall: "a call", keeper.FinalRemoval: "removes text", keeper.FinalChoice: "no undo",
	keeper.FinalChanged: "changed since", keeper.FinalShared: "shared since",
}

func init() { functions["finality"] = func(f keeper.Finality) string { return finalities[f] } }

const (
	staysHere  = " It stays on this peer."
	signedOnly = " Your answer is signed and sent to the members, without the text."
	textIsSent = " The text is sent to every member, with this peer's accept."
)

func buttonsOf(p sealedPane, maySign, inCommunity bool) []button {
	skip := button{Value: "skip", Label: "Skip", Key: "s"}
	if p.Kind == owner.KindDisplay {
		skip.Label = "Dismiss"
		return []button{skip}
	}
	accept := button{"accept", "Accept", "a", "accept", allows(p), finalities[p.Background.Final]}
	reject := button{"reject", "Reject", "r", "reject", refuses(p), ""}
	if p.Background.Final != keeper.FinalRemoval && p.Background.Final != keeper.FinalSigned {
		reject.Final = accept.Final
	}
	if len(p.Revokes) > 0 || p.Block != "" {
		reject.Final = finalities[keeper.FinalRemoval]
	}
	sends := p.Kind == gate.KindLesson || p.Kind == gate.KindShare
	switch {
	case p.Kind == gate.KindClaim:
		accept.Final, reject.Final = "signed", "signed"
	case p.Shared && sends:
		accept.Does, accept.Final = accept.Does+textIsSent, "shared"
	case p.Shared:
		accept.Does, accept.Final = accept.Does+signedOnly, cmp.Or(accept.Final, "signed")
	case p.Background.Final == keeper.FinalSigned:
		accept.Does += " The text that it replaces was shared, and this peer offers to retract that."
	case inCommunity && p.Kind != gate.KindCall:
		accept.Does += staysHere
	}
	if p.Shared && p.Kind != gate.KindClaim && p.Kind != gate.KindShare && p.Kind != gate.KindDocument && p.Flagged == nil {
		reject.Does, reject.Final = reject.Does+signedOnly, cmp.Or(reject.Final, "signed")
	}
	buttons := []button{accept}
	for _, choice := range p.Choices {
		b := button{string(choice.Extent), "Accept " + extents[choice.Extent], "", "accept", "Lets through " + visible.Line(choice.Allows, 0) + ".", accept.Final}
		if p.Shared && choice.Extent == gate.Always {
			b.Does += signedOnly
		}
		if choice.Default {
			b.Value, b.Key = accept.Value, accept.Key
			buttons[0] = b
		} else {
			buttons = append(buttons, b)
		}
	}
	if p.Shareable && maySign {
		buttons = append(buttons, button{"share", "Accept and share", "", "accept", "As Accept, but it leaves this peer." + textIsSent, "shared"})
	}
	return append(buttons, reject, skip)
}

var extents = map[gate.Extent]string{gate.Once: "once", gate.ForTask: "for this task", gate.Always: "always"}

// allows says what an accept allows from now on.
func allows(p sealedPane) string {
	readers := "agents in " + visible.Line(p.Namespace, 0)
	if p.Subject != "" {
		readers += ", in conversations about " + visible.Line(p.Subject, 0) + ","
	}
	switch {
	case p.Kind == gate.KindCall:
		return "Lets this call through."
	case p.Kind == gate.KindShare:
		return "Offers this lesson to the community."
	case p.Kind == gate.KindForget:
		return "No agent reads that note again."
	case p.Kind == gate.KindFlag && p.Shared:
		return "Disputes the claim, which takes it from every member's agents until it is settled."
	case p.Kind == gate.KindFlag:
		return "Revokes what is reported. Notes that were written after reading it are held."
	case p.Kind == gate.KindClaim && p.Retracts != "":
		return "Signs this peer's one vote to retract it. Once enough members agree, no agent reads it."
	case p.Kind == gate.KindClaim:
		return "Signs this peer's one vote for it. Once enough members agree, every member's agents " + usage(p.Use) + "."
	case p.Document != nil && p.Document.Change == gate.Deleted:
		return capital(readers) + " stop reading this document."
	case p.Document != nil && p.Text == "":
		return "All of this text stays out, so " + readers + " read none of this document."
	case p.Background.ReplacesClaim:
		return fmt.Sprintf("From now on, %s %s. They read the community's text too, until its members replace it.", readers, usage(p.Use))
	case p.ShowsDifference() || p.Replaces != "":
		return fmt.Sprintf("From now on, %s %s, in place of the old text.", readers, usage(p.Use))
	}
	return fmt.Sprintf("From now on, %s %s.", readers, usage(p.Use))
}

func usage(use string) string {
	if use == tiers.Read || use == "" {
		return "read this"
	}
	return "may use this as " + visible.Line(use, 0) + " with nobody asked"
}

func refuses(p sealedPane) string {
	switch {
	case p.Block != "":
		return "Revokes this text, and whatever was made from it."
	case len(p.Revokes) > 0:
		return "This text is already trusted, and a reject revokes it."
	case p.Background.Corrects:
		return "Keeps the correction out. The report of the old text then needs an answer of its own."
	case p.Kind == gate.KindCall:
		return "This call never runs."
	case p.Kind == gate.KindClaim:
		return "Signs this peer's one vote against it."
	case p.Kind == gate.KindDocument || p.Kind == gate.KindShare || p.Flagged != nil:
		return "What agents read stays as it is."
	}
	return "Keeps this text out, however it arrives again."
}
