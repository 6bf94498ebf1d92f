package local

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Two short statements conflict if they fill one slot with two values. Words alone cannot tell that
// of most sentences, so this looks only for the shapes where they can, and reviewers see the rest.

// statements finds what is trusted on a topic. Topics are hashed so that erased text lingers in no key.
const statements kv.Set = "statements" // namespace, subject, topic, id

var (
	// "Billing address: 1 High St", "retries = 3", "The billing contact is Ann"
	assignment = lazy.Regexp(`^(?i:the )?(.{2,80}?)(: | = | is | are )(.+?)\.?$`)
	figure     = lazy.Regexp(`\d+(?:[.,:]\d+)*`)
)

// slots returns the value that a one-line text gives each of its topics, ignoring case and spacing.
func slots(text string) map[string]string {
	if text = strings.TrimSpace(text); len(text) > maxStatement || strings.Contains(text, "\n") {
		return nil
	}
	text = strings.Join(strings.Fields(text), " ")
	found := map[string]string{}
	if m := assignment.FindStringSubmatch(text); m != nil && (m[2] == ": " || m[2] == " = " || namesAttribute(m[1])) {
		found[NewID('t', strings.ToLower(m[1]))] = strings.ToLower(m[3])
	}
	// "Costs 35 dollars": the same words around other figures.
	if figures := figure.FindAllString(text, -1); figures != nil && strings.ContainsFunc(text, unicode.IsLetter) {
		found[NewID('n', strings.ToLower(strings.TrimSuffix(figure.ReplaceAllString(text, "#"), ".")))] = strings.Join(figures, " ")
	}
	return found
}

// namesAttribute tells "billing contact" from "User" and "Ana Lopez", which can be many things at once.
func namesAttribute(topic string) bool {
	words := strings.Fields(topic)
	last := words[len(words)-1]
	return len(words) > 1 && (last == strings.ToLower(last) || last == strings.ToUpper(last))
}

func statementKeys(b tiers.Block) (keys []kv.Key) {
	if b.Status != tiers.Active || b.Label == tiers.Composed || b.SingleUse || !slices.Contains(b.Uses, tiers.Read) {
		return nil
	}
	for topic := range slots(b.Text) {
		keys = append(keys, kv.Key{b.Namespace, b.Subject, topic, b.ID})
	}
	return keys
}

// Conflicts returns the typed and confirmed blocks within reach that give another value for a topic of text.
func (tx *Tx) Conflicts(reach Reach, text string) (ids []string) {
	ours := slots(text)
	for _, topic := range slices.Sorted(maps.Keys(ours)) {
		for scope := range reach.Scopes {
			for key := range statements.Under(tx.Tx, scope.Namespace, scope.Subject, topic) {
				rival, _ := tx.Block(key[0])
				if theirs, ok := slots(rival.Text)[topic]; ok && theirs != ours[topic] && rival.Sound(tx.Now) && !slices.Contains(ids, rival.ID) {
					ids = append(ids, rival.ID)
				}
				if len(ids) == maxRivals {
					return ids
				}
			}
		}
	}
	return ids
}
