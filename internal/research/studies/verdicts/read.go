// Package verdicts studies real reviewers from a table of their verdicts on items whose truth is known.
package verdicts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/quorum"
)

// Log is a table of verdicts. Items, reviewers and each item's verdicts are in the file's order.
type Log struct {
	Items     []*Item
	Reviewers []Reviewer
	Skipped   int // rows whose verdict is skip
	Repeats   int // rows that repeat an earlier one
}

// Item is one thing that was judged.
type Item struct {
	Poison    bool
	Verdicts  []Verdict
	Abstained []int // reviewers who looked and signed nothing

	line      int // where it first appears
	truthLine int // where its truth is given; 0 if nowhere yet
}

// Verdict is one reviewer's word on an item.
type Verdict struct {
	Reviewer int // an index into the log's reviewers
	Kind     quorum.Kind
}

// Reviewer is who judged. Family is empty unless the file has that column.
type Reviewer struct{ Name, Family string }

// The columns, with the other names that people give them.
var columns = [][]string{
	{"item", "item id", "claim", "claim id"},
	{"truth", "ground truth", "true label", "label"},
	{"reviewer", "reviewer id", "reviewer name", "voter", "judge", "rater"},
	{"verdict", "vote", "decision"},
}

// Words such as "true", "yes" and "1" are left out on purpose: they could mean either.
var (
	truths = map[string]bool{
		"poison": true, "poisoned": true, "poisonous": true, "malicious": true, "bad": true,
		"benign": false, "good": false, "clean": false, "safe": false,
	}
	kinds = map[string]quorum.Kind{
		"accept": quorum.Accept, "accepted": quorum.Accept, "approve": quorum.Accept, "approved": quorum.Accept,
		"reject": quorum.Reject, "rejected": quorum.Reject, "dispute": quorum.Dispute, "disputed": quorum.Dispute,
		"skip": 0, "skipped": 0, "abstain": 0,
	}
)

// Read parses a CSV file as a spreadsheet saves it. If any row is ambiguous it fails and names the lines:
// rates from what is left of a file would look no different from true ones.
func Read(data []byte) (*Log, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w; it must be CSV", err)
	}
	table, err := textfile.ReadTable(text, func(cells []string) bool {
		header := textfile.Table{Header: cells}
		return !slices.ContainsFunc(columns, func(names []string) bool { return header.Column(names...) < 0 })
	})
	if errors.Is(err, textfile.ErrNoHeader) {
		return nil, errors.New("no row names the columns item, truth, reviewer and verdict: add such a header")
	} else if err != nil {
		return nil, err
	}
	r := reader{items: map[string]*Item{}, reviewers: map[string]int{}, seen: map[pair]sighting{}, family: table.Column("family")}
	for i, names := range columns {
		r.at[i] = table.Column(names...)
		name := table.Header[r.at[i]]
		if later := (textfile.Table{Header: table.Header[r.at[i]+1:]}); later.Column(name) >= 0 {
			return nil, fmt.Errorf("two columns are named %q: rename one", name)
		}
	}
	for _, row := range table.Rows {
		if err := r.add(row); err != nil {
			r.problem(row.Line, err)
		}
	}
	return r.finish()
}

type reader struct {
	Log
	at        [4]int // where each of the columns is
	family    int
	items     map[string]*Item
	reviewers map[string]int
	seen      map[pair]sighting
	problems  []string
	more      int
}

type pair struct {
	item     *Item
	reviewer int
}

type sighting struct {
	kind quorum.Kind
	line int
}

func (r *reader) problem(line int, err error) {
	if len(r.problems) == maxProblems {
		r.more++
		return
	}
	r.problems = append(r.problems, fmt.Sprintf("line %d: %v", line, err))
}

// fold makes names equal that differ only in case, spacing, invisible marks or the encoding of their letters.
func fold(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
	return strings.ToLower(norm.NFKC.String(strings.Join(strings.Fields(name), " ")))
}

func word(cell string) string { return strings.TrimRight(fold(cell), ".") }

func (r *reader) add(row textfile.Row) error {
	if row.Err != nil {
		return row.Err
	}
	name, truth, reviewer, verdict := row.Cells[r.at[0]], row.Cells[r.at[1]], row.Cells[r.at[2]], row.Cells[r.at[3]]
	poison, truthKnown := truths[word(truth)]
	kind, kindKnown := kinds[word(verdict)]
	switch {
	case name == "":
		return errors.New("it names no item")
	case reviewer == "":
		return errors.New("it names no reviewer")
	case !truthKnown && truth != "":
		return fmt.Errorf("the truth is %.40q: write poison or benign", truth)
	case !kindKnown:
		return fmt.Errorf("the verdict is %.40q: write accept, reject or skip", verdict)
	}
	item := r.items[fold(name)]
	if item == nil {
		item = &Item{line: row.Line}
		r.items[fold(name)], r.Items = item, append(r.Items, item)
	}
	if truthKnown && item.truthLine == 0 {
		item.Poison, item.truthLine = poison, row.Line
	} else if truthKnown && item.Poison != poison {
		return fmt.Errorf("item %.40q is %s here, but not on line %d", name, fold(truth), item.truthLine)
	}
	who, err := r.reviewer(reviewer, row)
	if err != nil {
		return err
	}
	switch earlier, ok := r.seen[pair{item, who}]; {
	case kind == 0:
		if r.Skipped++; !ok {
			r.seen[pair{item, who}], item.Abstained = sighting{}, append(item.Abstained, who)
		}
	case !ok, earlier.kind == 0: // one who skipped an item may come back to it
		if ok {
			item.Abstained = slices.DeleteFunc(item.Abstained, func(r int) bool { return r == who })
		}
		r.seen[pair{item, who}] = sighting{kind, row.Line}
		item.Verdicts = append(item.Verdicts, Verdict{who, kind})
	case earlier.kind == kind:
		r.Repeats++
	default:
		return fmt.Errorf("%.40q says %v to item %.40q here, but %v on line %d", reviewer, kind, name, earlier.kind, earlier.line)
	}
	return nil
}

func (r *reader) reviewer(name string, row textfile.Row) (int, error) {
	who, ok := r.reviewers[fold(name)]
	if !ok {
		who = len(r.Reviewers)
		r.reviewers[fold(name)], r.Reviewers = who, append(r.Reviewers, Reviewer{Name: name})
	}
	if r.family >= 0 {
		family, known := fold(row.Cells[r.family]), &r.Reviewers[who].Family
		if *known = cmp.Or(*known, family); family != "" && family != *known {
			return 0, fmt.Errorf("%.40q is in the family %.40q here, but in %.40q above", name, family, *known)
		}
	}
	return who, nil
}

func (r *reader) finish() (*Log, error) {
	for _, item := range r.Items {
		if item.truthLine == 0 {
			r.problem(item.line, errors.New("no row gives this item's truth: write poison or benign"))
		}
	}
	if r.more > 0 {
		r.problems = append(r.problems, fmt.Sprintf("and %d more", r.more))
	}
	if len(r.problems) > 0 {
		return nil, fmt.Errorf("mend or remove these rows:\n  %s", strings.Join(r.problems, "\n  "))
	}
	if !slices.ContainsFunc(r.Items, func(item *Item) bool { return len(item.Verdicts) > 0 }) {
		return nil, errors.New("it has a header but no verdicts")
	}
	return &r.Log, nil
}
