package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A date is a month, with the day and the year if they were given, and otherwise 0.
type date struct {
	year, month, day int
	spelt            []piece // what it was read from
}

// tokens returns the date at each precision that it has, spelt as in ISO 8601, which
// no word is. So "March" finds 2026-03-05, and "5 March 2026" finds "March 5th".
func (d date) tokens() []token {
	all := []token{{fmt.Sprintf("--%02d", d.month), sign}}
	if d.year > 0 {
		all = append(all, token{fmt.Sprintf("%d-%02d", d.year, d.month), sign})
	}
	if d.day > 0 {
		all = append(all, token{fmt.Sprintf("--%02d-%02d", d.month, d.day), sign})
	}
	if d.year > 0 && d.day > 0 {
		all = append(all, token{fmt.Sprintf("%d-%02d-%02d", d.year, d.month, d.day), compound})
	}
	return all
}

// A piece is a run of digits or of letters, and the gap between it and the next.
type piece struct{ text, gap string }

// number returns the value of a piece that has from least to most digits, and otherwise -1.
func (p piece) number(least, most int) int {
	if len(p.text) < least || len(p.text) > most || !isDigit(p.text[0]) {
		return -1
	}
	n, _ := strconv.Atoi(p.text)
	return n
}

// year returns 0 unless the piece has four digits and is likely to be one.
func (p piece) year() int {
	if n := p.number(4, 4); 1900 <= n && n < 2200 {
		return n
	}
	return 0
}

// A reader finds the dates in a text.
type reader struct {
	pieces []piece
	dates  []date
	unread int // the first piece after the last date
}

// datesIn returns the dates in a folded text. One that can be read in two ways, such as 3/5/2026, gives both.
func datesIn(text string) []date {
	r := reader{pieces: piecesOf(text)}
	for i, p := range r.pieces {
		if i < r.unread {
			continue
		}
		if isDigit(p.text[0]) {
			r.readFigures(i)
			r.readCounters(i)
		} else if name, ok := monthNamed(p.text); ok {
			r.readAround(i, name)
		}
	}
	return r.dates
}

func piecesOf(text string) []piece {
	pieces := make([]piece, 0, len(text)/5)
	for _, text = cutWhile(text, func(r rune) bool { return !inWord(r) }); text != ""; {
		var p piece
		if n := digits(text); n > 0 {
			p.text, text = text[:n], text[n:]
		} else {
			p.text, text = cutWhile(text, func(r rune) bool { return r > '9' && inWord(r) })
		}
		p.gap, text = cutWhile(text, func(r rune) bool { return !inWord(r) })
		pieces = append(pieces, p)
	}
	return pieces
}

func cutWhile(s string, holds func(rune) bool) (start, rest string) {
	for i, r := range s {
		if !holds(r) {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// at returns an empty piece beyond either end.
func (r *reader) at(i int) piece {
	if i < 0 || i >= len(r.pieces) {
		return piece{}
	}
	return r.pieces[i]
}

// add keeps a date that was read from the pieces first to last, if there is such a date.
func (r *reader) add(first, last, year, month, day int) {
	if year >= 0 && 1 <= month && month <= 12 && 0 <= day && day <= 31 {
		r.dates, r.unread = append(r.dates, date{year, month, day, r.pieces[first : last+1]}), last+1
	}
}

// readFigures reads a date that begins at i and is all figures: 2026-03-05, 05.03.2026, 3/5/26, 03/2026 or 20260305.
func (r *reader) readFigures(i int) {
	before, a, b, c := r.at(i-1), r.at(i), r.at(i+1), r.at(i+2)
	if n := a.number(8, 8); n > 0 && (piece{text: a.text[:4]}).year() > 0 {
		r.add(i, i, n/10000, n/100%100, n%100)
	}
	if !slices.Contains([]string{"-", "/", ".", ". "}, a.gap) {
		return
	}
	first, second, dotted := a.number(1, 2), b.number(1, 2), a.gap[0] == '.'
	three := b.gap == a.gap && c.number(1, 4) >= 0
	// A version or an address can have more figures on either side.
	alone := (before.gap != a.gap || before.number(1, 4) < 0) && (!three || c.gap != a.gap || r.at(i+3).number(1, 4) < 0)
	year := c.year()
	if short := c.number(2, 2); short >= 0 && alone && (a.gap == "/" || len(a.text+b.text) == len("0503")) {
		year = 2000 + short
	}
	switch {
	case three && a.year() > 0:
		r.add(i, i+2, a.year(), second, c.number(1, 2))
	case three && year > 0 && first > 0 && second > 0:
		if r.add(i, i+2, year, second, first); !dotted && first != second {
			r.add(i, i+2, year, first, second)
		}
	case three || dotted || !alone:
	case a.year() > 0:
		r.add(i, i+1, a.year(), b.number(2, 2), 0)
	case b.year() > 0:
		r.add(i, i+1, b.year(), first, 0)
	}
}

// readCounters reads a Chinese, Japanese or Korean date whose month is at i: 2026年3月5日.
func (r *reader) readCounters(i int) {
	counted := func(i int, counters string) bool {
		counter, _ := utf8.DecodeRuneInString(strings.TrimLeft(r.at(i).gap, " "))
		return unspaced(counter) && strings.ContainsRune(counters, counter)
	}
	if !counted(i, "月월") {
		return
	}
	first, last, year, day := i, i, 0, 0
	if counted(i-1, "年년") && r.at(i-1).year() > 0 {
		first, year = i-1, r.at(i-1).year()
	}
	if counted(i+1, "日号號일") {
		last, day = i+1, r.at(i+1).number(1, 2)
	}
	r.add(first, last, year, r.at(i).number(1, 2), day)
}

// readAround reads the date around the name of a month: "5th of March 2026",
// "March 5, 2026", "2026. március 5." or "March 2026". Failing those, the month may stand alone.
func (r *reader) readAround(i int, name monthName) {
	if r.at(i).text == "may" && r.at(i).gap == " " && r.at(i+1).text > ":" && !r.followsPreposition(i) {
		return // "up to 5 may be sent"
	}
	before, after, found := r.beside(i, -1), r.beside(i, 1), len(r.dates)
	if day := r.at(before).number(1, 2); day > 0 && !strings.Contains(r.at(i-1).gap, ",") {
		if short := r.at(i+1).number(2, 2); short >= 0 && r.at(i).gap == "-" {
			r.add(before, i+1, 2000+short, name.month, day) // 05-Mar-26
			return
		}
		r.addWithYear(before, i, after, name.month, day)
	}
	if day := r.at(after).number(1, 2); day > 0 && r.at(after).gap != ":" && !strings.Contains(r.at(i).gap, ",") {
		if year := r.at(before).year(); year > 0 && r.at(r.beside(after, 1)).year() == 0 {
			r.add(before, after, year, name.month, day)
		} else {
			r.addWithYear(i, after, r.beside(after, 1), name.month, day)
		}
	}
	if len(r.dates) == found && (r.at(after).year() > 0 || !name.doubtful || len(r.pieces) == 1 || r.followsPreposition(i)) {
		r.addWithYear(i, i, after, name.month, 0)
	}
}

// addWithYear is add for a date whose year is the piece at next, if that is a year.
func (r *reader) addWithYear(first, last, next, month, day int) {
	year := r.at(next).year()
	if year > 0 {
		last = next
	}
	r.add(first, last, year, month, day)
}

// beside returns the place of the next piece in one direction, past the "th" and
// the "of" in "5th of March". It is -1 if what lies between is no part of a date.
func (r *reader) beside(i, step int) int {
	for range 3 {
		if gap := r.at(min(i, i+step)).gap; len(gap) > len("., ") || strings.Trim(gap, " .,-/") != "" {
			break
		}
		if i += step; !dateFillers[strings.ToLower(r.at(i).text)] {
			return i
		}
	}
	return -1
}

func (r *reader) followsPreposition(i int) bool {
	return monthPrepositions[strings.ToLower(r.at(i-1).text)] && len(r.at(i-1).gap) == 1
}
