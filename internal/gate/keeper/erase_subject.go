package keeper

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Erasing a subject is not taking text back: nothing wider rests on a subject's text, so there is no
// cascade, and no no is left that would name them or bar their return. Their rows simply go.
//
// They are found by reading every table once, for any number of subjects. That costs less than the
// scrub which follows, and no index has to be kept right for the sake of a rare operation.

// ErasedSubjects says what went, and where their text may live on.
type ErasedSubjects struct {
	Subjects      []string `json:"subjects" doc:"Those of whom anything was found"`
	Blocks        int      `json:"blocks"`
	Conversations int      `json:"conversations"`
	Requests      int      `json:"requests"`
	Entries       int      `json:"entries" doc:"Ledger entries that were redacted"`
	// Contents are those of their texts that nobody else has.
	Contents []string `json:"-"`
	Claims   []string `json:"claims,omitempty" doc:"Their texts that were shared. The members have them."`
	Sources  []string `json:"sources,omitempty" doc:"The imports that had them. Their files are not changed."`
	Mentions []string `json:"mentions,omitempty" doc:"Blocks that are not theirs, and whose text or source has their name"`
	Alike    []string `json:"alike,omitempty" doc:"Other subjects, whose names differ from theirs only in case, spacing or Unicode form"`
}

type subjectErasure struct {
	ErasedSubjects
	names, folded map[string]bool
	aliases       map[string]string // to names
	namespace     string
	// These outlast a pass, so that the next finds what was added to them meanwhile.
	blocks, conversations, contents map[string]bool

	steps   []func(*txn)
	entries []uint64
}

func (e *subjectErasure) has(namespace, subject string) bool {
	if subject == "" || e.namespace != "" && e.namespace != namespace {
		return false
	}
	subject = cmp.Or(e.aliases[subject], subject)
	switch theirs := e.names[subject]; {
	case theirs && !slices.Contains(e.Subjects, subject):
		e.Subjects = append(e.Subjects, subject)
	case !theirs && e.folded[foldName(subject)] && !slices.Contains(e.Alike, subject):
		e.Alike = append(e.Alike, subject)
	}
	return e.names[subject]
}

// foldName spells alike the names that a person would take for one.
func foldName(name string) string { return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))) }

// EraseSubjects removes all that is about some subjects, in one namespace or in all. It can be repeated
// from any point. The bytes leave the store's files at its next scrub. A preview changes nothing.
func (o Owner) EraseSubjects(subjects []string, namespace string, preview bool) (ErasedSubjects, error) {
	e := &subjectErasure{
		names: map[string]bool{}, folded: map[string]bool{}, aliases: map[string]string{}, namespace: namespace,
		blocks: map[string]bool{}, conversations: map[string]bool{}, contents: map[string]bool{},
	}
	for _, name := range subjects {
		if err := cmp.Or(o.check(), checkName("subject", name)); err != nil || name == "" {
			return ErasedSubjects{}, cmp.Or(err, invalid("a subject's name is not empty"))
		}
		e.names[name], e.folded[foldName(name)], e.aliases[o.alias(name)] = true, true, name
	}
	// An agent may be serving them just now.
	for range erasurePasses {
		e.steps, e.entries = nil, nil
		if err := o.view(func(t *txn) error { e.find(t); return nil }); err != nil {
			return ErasedSubjects{}, err
		}
		if preview || len(e.steps)+len(e.entries) == 0 {
			return o.finishErasing(e, preview)
		}
		if err := o.carryOut(e); err != nil {
			return ErasedSubjects{}, err
		}
	}
	return ErasedSubjects{}, invalid("an agent keeps adding to what is stored about them; stop it, and erase them again")
}

// find lists the rows that say whose something is last, so that a crash leaves none that cannot be found again.
func (e *subjectErasure) find(t *txn) {
	var last []func(*txn)
	for key, state := range conversations.Under(t.rows) {
		if e.conversations[key[0]] || e.has(state.Namespace, state.Subject) {
			e.conversations[key[0]] = true
			last = append(last, func(t *txn) { t.removeConversation(key[0]) })
		}
	}
	e.Mentions = nil
	for b := range t.List(local.Filter{}) {
		if e.has(b.Namespace, b.Subject) {
			e.note(t, b)
			last = append(last, func(t *txn) { t.Remove(b.ID) })
		} else if len(e.Mentions) < maxMentions && e.isMentionedIn(b) {
			e.Mentions = append(e.Mentions, b.ID)
		}
	}
	for _, r := range requests.Under(t.rows) {
		if e.has(r.For.Namespace, r.For.Subject) {
			e.Requests++
			e.steps = append(e.steps, func(t *txn) {
				if now, ok := t.request(r.ID); ok {
					t.removeRequest(now)
				}
			})
		}
	}
	for _, d := range documents.Under(t.rows) {
		if e.has(d.Scope.Namespace, d.Scope.Subject) {
			e.steps = append(e.steps, func(t *txn) {
				now, _ := t.document(d.ID)
				t.withdraw(now)
				t.saveDocument(&document{ID: d.ID, Source: d.Source, File: d.File, Scope: d.Scope})
			})
		}
	}
	e.findRows(t)
	for entry := range t.Entries(local.Entry{}, 0) {
		if e.isAboutThem(entry) {
			e.entries = append(e.entries, entry.Seq)
		}
	}
	slices.Reverse(e.entries)
	e.Entries += len(e.entries)
	e.steps = append(e.steps, last...)
}

func (e *subjectErasure) note(t *txn, b tiers.Block) {
	e.blocks[b.ID], e.contents[b.Content] = true, true
	if b.Derivation.Op == tiers.ByImport && !slices.Contains(e.Sources, b.Sources[0]) {
		e.Sources = append(e.Sources, b.Sources[0])
	}
	if t.joined() && t.speaksForPeer(b) {
		for _, claim := range t.claimsOn(b.Content) {
			e.Claims = sortedSet(append(e.Claims, claim.ID.String()))
		}
	}
}

// isMentionedIn looks for each name as a word, in time that does not grow with their number. A name of several words is looked for whole.
func (e *subjectErasure) isMentionedIn(b tiers.Block) bool {
	text := foldName(b.Text + " " + strings.Join(b.Sources, " "))
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'(),/;<=>[]{}`, r) }) {
		if e.folded[word] || e.folded[strings.TrimRight(word, ".:!?")] || e.folded[strings.TrimSuffix(word, path.Ext(word))] {
			return true
		}
	}
	return slices.ContainsFunc(e.Subjects, func(name string) bool { return strings.Contains(name, " ") && strings.Contains(text, foldName(name)) })
}

func (e *subjectErasure) findRows(t *txn) {
	scopeAt := func(i int) func(kv.Key) bool { return func(key kv.Key) bool { return e.has(key[i], key[i+1]) } }
	for _, table := range []string{string(reports), string(sessionReports), string(hostRequests), string(sessionPrompts), string(announced), string(helped), string(refusals), string(outlived), string(sharedTexts), string(displayCounts)} {
		doom(e, t, kv.Table[any](table), func(key kv.Key, _ any) bool { return scopeAt(1)(key) })
	}
	doom(e, t, pinned, func(key kv.Key, _ pinRow) bool { return scopeAt(0)(key) })
	doom(e, t, aging, func(_ kv.Key, what aged) bool { return e.has(what.Scope.Namespace, what.Scope.Subject) })
	doom(e, t, sending, func(_ kv.Key, call local.Entry) bool { return e.isAboutThem(call) })
	doom(e, t, answers, func(_ kv.Key, a keptAnswer) bool { return e.has(a.Scope.Namespace, a.Scope.Subject) })
	doom(e, t, documentHistory, func(_ kv.Key, v acceptedVersion) bool { return len(v.Passages) > 0 && e.blocks[v.Passages[0].Block] })
	doom(e, t, filings, func(_ kv.Key, f filing) bool { return e.blocks[f.Block] })
	doom(e, t, outbox, func(_ kv.Key, event Event) bool { return e.blocks[event.Block] })
	doom(e, t, versionLinks, func(key kv.Key, _ versionLink) bool { return e.blocks[key[0]] })
	for name := range t.Counters() {
		if len(name) > 2 && scopeAt(len(name)-2)(name) {
			e.steps = append(e.steps, func(t *txn) {
				t.RemoveCounter(name)
				t.Next("erased series")
			})
		}
	}
}

func doom[T any](e *subjectErasure, t *txn, table kv.Table[T], theirs func(kv.Key, T) bool) {
	for key, row := range table.Under(t.rows) {
		if theirs(key, row) {
			e.steps = append(e.steps, func(t *txn) { table.Delete(t.rows, key) })
		}
	}
}

// isAboutThem goes by more than the subject, which the first release's entries do not have.
func (e *subjectErasure) isAboutThem(entry local.Entry) bool {
	if e.has(entry.Namespace, entry.Subject) || e.conversations[entry.Conversation] {
		return true
	}
	if entry.Subject != "" {
		return false
	}
	return len(entry.Blocks) > 0 && !slices.ContainsFunc(entry.Blocks, func(id string) bool { return !e.blocks[id] }) ||
		slices.ContainsFunc(entry.Checks, func(check local.Check) bool {
			var facts tiers.Scope
			return json.Unmarshal(check.Facts, &facts) == nil && e.has(facts.Namespace, facts.Subject)
		})
}

func (o Owner) carryOut(e *subjectErasure) error {
	var parts []func(*txn)
	for numbers := range slices.Chunk(e.entries, droppedAtOnce) {
		parts = append(parts, func(t *txn) {
			for _, seq := range numbers {
				unseen.Delete(t.rows, kv.Key{kv.Seq(seq)})
			}
			t.Redact(numbers, local.Entry{Event: local.EventErase, Actor: o.who.Name, Namespace: e.namespace, Result: "subjects-erased", Sources: []string{}, Policy: t.policy.Version()})
		})
	}
	for steps := range slices.Chunk(e.steps, droppedAtOnce) {
		parts = append(parts, func(t *txn) {
			for _, step := range steps {
				step(t)
			}
		})
	}
	for _, part := range parts {
		if err := o.update(func(t *txn) error { part(t); return nil }); err != nil {
			return err
		}
	}
	return nil
}

// finishErasing finds the contents that nobody else has, and forgets that they were ever seen.
func (o Owner) finishErasing(e *subjectErasure, preview bool) (ErasedSubjects, error) {
	e.Blocks, e.Conversations, e.Subjects = len(e.blocks), len(e.conversations), append([]string{}, sortedSet(e.Subjects)...)
	transact := o.update
	if preview {
		transact = o.view
	}
	err := transact(func(t *txn) error {
		for content := range e.contents {
			others := where(t.Trusted(content), func(b tiers.Block) bool { return !e.blocks[b.ID] })
			if len(slices.Collect(take(others, 1)))+len(t.claimsOn(content)) == 0 {
				e.Contents = append(e.Contents, content)
			}
			if !preview && len(t.refusalsOf(content, local.Reach{})) == 0 {
				t.Undecide(content)
			}
		}
		return nil
	})
	return e.ErasedSubjects, err
}
