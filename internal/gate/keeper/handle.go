package keeper

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A handle is a number that counts its agent's operations in one scope, so it says
// nothing of what it stands for: one block, a few candidates, or nothing at all.
const handlePrefix = "witan:handle:"

const handles kv.Table[[]string] = "handles" // conversation, handle → blocks

func (n tree) isHandle() bool {
	digits, ok := strings.CutPrefix(n.text, handlePrefix)
	if !ok || n.token {
		return false
	}
	_, err := strconv.ParseUint(digits, 10, 64)
	return err == nil
}

func (t *txn) newHandle(p caller, blocks ...string) gate.Reply {
	handle := handlePrefix + strconv.FormatUint(t.Next("handles", p.Agent.Name, p.Namespace, t.gate.alias(p.Subject)), 10)
	handles.Put(t.rows, kv.Key{p.Conversation, handle}, blocks)
	ageRow(t, keptHandle, p.scope(), handles, kv.Key{p.Conversation, handle})
	return gate.Reply{Reply: gate.ReplyHandle, Handle: handle}
}

// behind returns the blocks behind a handle that are still sound and in scope.
// A held note is not: only the owner restores one.
func (t *txn) behind(p caller, handle string) (blocks []tiers.Block, err error) {
	ids, ok := handles.Get(t.rows, kv.Key{p.Conversation, handle})
	if !ok {
		return nil, misuse{errors.New("this conversation was given no such handle")}
	}
	for _, id := range ids {
		if b, ok := t.Block(id); ok && b.Sound(t.Now) && !b.Held && !b.Dropped && p.reach().Reaches(b) {
			blocks = append(blocks, b)
		}
	}
	return blocks, nil
}

// quarantine stores a block that no planner will see, and logs it.
func (t *txn) quarantine(p caller, b tiers.Block) tiers.Block {
	no, _ := t.standing(b)
	b = under(no, b)
	b.ID = t.newID('m', b.Scope(), "quarantined")
	e := p.entry(local.EventWrite, string(b.Status), b.Sources...)
	e.Reason, e.Blocks, e.Content = string(b.Derivation.Op), []string{b.ID}, b.Content
	b.Policy, b.Decision = t.policy.Version(), t.log(e)
	t.ageBlock(b)
	return t.Add(b)
}

func (t *txn) ageBlock(b tiers.Block) {
	switch {
	case b.Dropped:
		t.age(keptStub, b.Scope(), b.ID)
	case isReport(b):
		t.age(keptReport, b.Scope(), b.ID)
	case b.Derivation.Conversation != "" && !b.IsNote():
		t.age(keptOutput, b.Scope(), b.ID)
	}
}

// stored returns the block that b would repeat: the same text, in the same scope, that came the same way from the same source.
func (t *txn) stored(b tiers.Block) (tiers.Block, bool) {
	for same := range t.CopiesAt(b.Content, b.Scope()) {
		if same.Derivation.Op == b.Derivation.Op && same.Derivation.Document == b.Derivation.Document && slices.Equal(same.Sources, b.Sources) &&
			(!same.Erased || !b.Dropped) {
			return same, true
		}
	}
	return tiers.Block{}, false
}

func idsOf(blocks []tiers.Block) []string {
	ids := make([]string, len(blocks))
	for i, b := range blocks {
		ids[i] = b.ID
	}
	return ids
}

// reviewable returns the blocks behind a handle that are small enough to decide on.
func (t *txn) reviewable(p caller, handle string) ([]tiers.Block, error) {
	blocks, err := t.behind(p, handle)
	return slices.DeleteFunc(blocks, func(b tiers.Block) bool { return len(b.Text) > maxText }), err
}
