package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// statements finds what is trusted on a topic. Topics are hashed so that
// erased text lingers in no key.
const statements kv.Set = "statements" // namespace, subject, topic, id

// A statement's topic has this many characters, and one of the links after it.
const shortestTopic, longestTopic = 2, 80

var links = []string{": ", " = ", " is ", " are "}

// statement splits a one-line text such as "Billing address: 1 High St" into
// its topic and value, ignoring case and spacing.
func statement(text string) (topic, value string, ok bool) {
	if text = strings.TrimSpace(text); len(text) > maxStatement || strings.Contains(text, "\n") {
		return "", "", false
	}
	topic, value, ok = cutAtLink(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if !ok {
		return "", "", false
	}
	return NewID('t', strings.TrimPrefix(topic, "the ")), value, true
}

// cutAtLink splits a line at its first link after a topic, and drops a full stop.
func cutAtLink(line string) (topic, value string, ok bool) {
	length := 0
	for at, r := range line {
		if length > longestTopic {
			break
		}
		if length++; length <= shortestTopic || r != ':' && r != ' ' {
			continue
		}
		for _, link := range links {
			if value, ok := strings.CutPrefix(line[at:], link); ok && value != "" {
				return line[:at], cmp.Or(strings.TrimSuffix(value, "."), value), true
			}
		}
	}
	return "", "", false
}

func statementKey(b tiers.Block) (kv.Key, bool) {
	if b.Status != tiers.Active || b.Label == tiers.Composed || b.SingleUse || !slices.Contains(b.Uses, tiers.Read) {
		return nil, false
	}
	topic, _, ok := statement(b.Text)
	return kv.Key{b.Namespace, b.Subject, topic, b.ID}, ok
}

// Conflicts returns the typed and confirmed blocks within reach that give another
// value for the topic of text. Only one-line statements have a topic.
func (tx *Tx) Conflicts(reach Reach, text string) (ids []string) {
	topic, value, ok := statement(text)
	if !ok {
		return nil
	}
	for scope := range reach.Scopes {
		for key := range statements.Under(tx.Tx, scope.Namespace, scope.Subject, topic) {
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
