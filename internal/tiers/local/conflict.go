package local

import (
	"regexp"
	"slices"
	"strings"

	"github.com/witan/witan/internal/kv"
	"github.com/witan/witan/tiers"
)

// statements finds what is trusted on a topic. Topics are hashed so that
// erased text lingers in no key.
const statements kv.Set = "statements" // namespace, subject, topic, id

var statementForm = regexp.MustCompile(`^(.{2,80}?)(?:: | = | is | are )(.+?)\.?$`)

// statement splits a one-line text such as "Billing address: 1 High St" into
// its topic and value, ignoring case and spacing.
func statement(text string) (topic, value string, ok bool) {
	if text = strings.TrimSpace(text); len(text) > maxStatement || strings.Contains(text, "\n") {
		return "", "", false
	}
	parts := statementForm.FindStringSubmatch(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if parts == nil {
		return "", "", false
	}
	return NewID('t', strings.TrimPrefix(parts[1], "the ")), parts[2], true
}

func statementKey(b tiers.Block) (kv.Key, bool) {
	if b.Status != tiers.Active || b.Label == tiers.Composed || b.SingleUse || !slices.Contains(b.Uses, tiers.Read) {
		return nil, false
	}
	topic, _, ok := statement(b.Text)
	return kv.Key{b.Namespace, b.Subject, topic, b.ID}, ok
}

// Conflicts returns the typed and confirmed blocks in scope that give another
// value for the topic of text. Only one-line statements have a topic.
func (tx *Tx) Conflicts(scope Scope, text string) (ids []string) {
	topic, value, ok := statement(text)
	if !ok {
		return nil
	}
	for namespace, subject := range scope.places {
		for key := range statements.Under(tx.Tx, namespace, subject, topic) {
			rival, _ := tx.Block(key[0])
			if _, theirs, _ := statement(rival.Text); theirs != value && rival.Sound(tx.Now) {
				ids = append(ids, rival.ID)
			}
			if len(ids) == maxRivals {
				return ids
			}
		}
	}
	return ids
}
