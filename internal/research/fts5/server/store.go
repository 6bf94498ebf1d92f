package main

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"unicode"

	_ "modernc.org/sqlite"
)

// In WAL mode, synchronous=FULL syncs once for each commit.
const settings = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
	"&_pragma=cache_size(-32768)&_pragma=mmap_size(268435456)&_pragma=temp_store(MEMORY)"

const schema = `
CREATE TABLE IF NOT EXISTS memories (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, text TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS searches (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, query TEXT NOT NULL, found TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content = memories, content_rowid = id, tokenize = 'porter unicode61');
CREATE TRIGGER IF NOT EXISTS indexed AFTER INSERT ON memories BEGIN
	INSERT INTO words (rowid, text) VALUES (new.id, new.text);
END;`

// Only the best matches' texts are read. Ordering by bm25() keeps just those
// while sorting, where ordering by FTS5's own rank column sorts every match.
const bestMatches = `
SELECT id, text FROM (SELECT rowid AS id, bm25(words) AS score FROM words WHERE words MATCH ? ORDER BY score LIMIT ?)
JOIN memories USING (id) ORDER BY score`

type store struct {
	db                *sql.DB
	insert, best, log *sql.Stmt
}

type memory struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

func open(file string) (*store, error) {
	db, err := sql.Open("sqlite", file+settings)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // one page cache, and each statement prepared once
	_, err = db.Exec(schema)
	prepare := func(statement string) (prepared *sql.Stmt) {
		if err == nil {
			prepared, err = db.Prepare(statement)
		}
		return prepared
	}
	s := &store{
		db:     db,
		insert: prepare("INSERT INTO memories (at, text) VALUES (unixepoch(), ?)"),
		best:   prepare(bestMatches),
		log:    prepare("INSERT INTO searches (at, query, found) VALUES (unixepoch(), ?, ?)"),
	}
	return s, err
}

func (s *store) write(text string) (id int64, _ error) {
	result, err := s.insert.Exec(text)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// load leaves the index merged into one segment, which is the fastest to search.
func (s *store) load(texts []string) error {
	if _, err := s.db.Exec("BEGIN"); err != nil {
		return err
	}
	for _, text := range texts {
		if _, err := s.write(text); err != nil {
			return err
		}
	}
	_, err := s.db.Exec("INSERT INTO words (words) VALUES ('optimize'); COMMIT")
	return err
}

func (s *store) search(query string, limit int) ([]memory, error) {
	rows, err := s.best.Query(anyWordOf(query), limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found, ids := []memory{}, []int64{}
	for rows.Next() {
		var m memory
		if err := rows.Scan(&m.ID, &m.Text); err != nil {
			return nil, err
		}
		found, ids = append(found, m), append(ids, m.ID)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	_, err = s.log.Exec(query, fmt.Sprint(ids))
	return found, err
}

// anyWordOf returns the expression that matches any of a query's words. Each is
// quoted whole, so CASE-12 is one phrase, and does not score every other case.
// Stop words would be slow to score, and are left out unless there are no others.
func anyWordOf(query string) string {
	var words []string
	for field := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(query, `"`, " "))) {
		word, _, _ := strings.Cut(strings.TrimFunc(field, unicode.IsPunct), "'")
		words = append(words, word)
	}
	if rest := slices.DeleteFunc(slices.Clone(words), isStopWord); len(rest) > 0 && !*everyWord {
		words = rest
	}
	return `"` + strings.Join(words, `" OR "`) + `"`
}

func isStopWord(word string) bool { return slices.Contains(stopWords, word) }

var stopWords = strings.Fields(`a about an and any are as at be been but by can could did do does for from had has have
	how i if in into is it its many me much my of on or our should so than that the their them then there these they
	this to was we were what when where which who why will with would you your`)
