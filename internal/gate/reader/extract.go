package reader

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// An extractor finds the values of one kind, exactly as they were written.
type extractor struct {
	// clues are characters of which every value has one. They spare most text the slower pattern.
	clues   string
	pattern lazy.Pattern
	// refine returns the value that a match begins with, or "". It may be nil.
	refine func(match string) string
}

const (
	digits = "0123456789"
	// figure bounds its groups, or each match in a long run of them would scan to its end.
	figure   = `(?:\d{1,3}(?:[,.'\x{a0}\x{202f}]\d{3}){1,6}|\d{1,2}(?:,\d\d){1,6},\d{3}|\d+)(?:[.,]\d+)?`
	currency = `(?:USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|KRW|SGD|HKD|ZAR|BTC|ETH)`
	gap      = `[ \x{a0}\x{202f}]?`
	month    = `(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	day      = `(?:[12]\d|3[01]|0?[1-9])`
	ordinal  = day + `(?:st|nd|rd|th)?`
	// letters are those of an address. Look-alikes are among them, so that a
	// disguised address is found whole and not as a harmless-looking part.
	letters = `\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\pM\p{Cf}0-9`
)

var extractors = map[string]extractor{
	"email": {"@", lazy.Longest(`[` + letters + `_][` + letters + `_.%+'-]*@[` + letters + `-]+(?:\.[` + letters + `-]+)+`), nil},
	"url":   {":.", lazy.Longest(`(?i:https?://|www\.)[^\s<>"\x60，。）]+`), trimURL},
	"phone": {digits, lazy.Longest(`(?:\+\d{1,3}[ .-]?)?(?:\(\d{1,4}\)[ .-]?)?\d+(?:[ .-]\d{2,8}){0,5}`), checkPhone},
	"amount": {digits, lazy.Longest(`-?(?:(?:US|CA|AU|NZ|HK|[ACR])?\p{Sc}|` + currency + `)` + gap + `-?` + figure + `(?:[kKM]| (?:million|billion))?` +
		`|-?(?:` + figure + `|\d{1,3}(?: \d{3}){1,6}(?:,\d\d)?)` + gap + `(?:\p{Sc}|` + currency + `|(?i:dollars?|euros?|pounds?|yen)|元|円)`), nil},
	"date": {digits, lazy.Longest(`\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?` +
		`|\d{4}/\d\d?/\d\d?|\d{4}年\d\d?月\d\d?日|` + day + `/` + day + `/(?:\d\d)?\d\d|` + day + `[.-]` + day + `[.-]\d{4}` +
		`|` + month + `\.? ` + ordinal + `(?:,? \d{4})?|` + ordinal + ` (?:of )?` + month + `(?:,? \d{4})?`), checkDate},
	"number": {digits, lazy.Longest(`-?` + figure + `(?:[eE][+-]?\d+)?`), nil},
	"bool":   {"eEnN", lazy.Longest(`(?i:true|false|yes|no)`), nil},
}

// A span is the bytes [start, end) of some text.
type span struct{ start, end int }

// find returns the values in text that are not part of a longer word or number.
func (e extractor) find(text string) []span {
	if !strings.ContainsAny(text, e.clues) {
		return nil
	}
	var found []span
	for _, m := range e.pattern.FindAllStringIndex(text, maxRegions) {
		s := span{m[0], m[1]}
		if e.refine != nil {
			s.end = s.start + len(e.refine(text[s.start:s.end]))
		}
		before, _ := utf8.DecodeLastRuneInString(text[:s.start])
		if text[s.start] == '-' && unicode.IsDigit(before) { // a range, not a sign
			s.start, before = s.start+1, '-'
		}
		after, _ := utf8.DecodeRuneInString(text[s.end:])
		if s.start < s.end && !continuesWord(before) && !continuesWord(after) {
			found = append(found, s)
		}
	}
	return found
}

func continuesWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Nd, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

// trimURL drops the punctuation of the sentence around a URL.
func trimURL(url string) string {
	unopened := strings.Count(url, ")") - strings.Count(url, "(")
	for {
		url = strings.TrimRight(url, ".,;:!?'*]}")
		if unopened <= 0 || !strings.HasSuffix(url, ")") {
			return url
		}
		url, unopened = url[:len(url)-1], unopened-1
	}
}

var notPhone = lazy.Regexp(`^(?:\d{4}-\d\d-\d\d|\d\d?[.-]\d\d[.-]\d{4}$|\d+\.\d+$|\d{1,3}(?:\.\d{1,3}){3}$|\d{1,9}$|\d{4}-\d{4}$)`)

func checkPhone(match string) string {
	n := 0
	for _, r := range match {
		if unicode.IsDigit(r) {
			n++
		}
	}
	if n < 7 || n > 15 || notPhone.MatchString(match) {
		return ""
	}
	return match
}

// checkDate refuses ISO dates that no calendar has. Other forms are left to the reviewer.
func checkDate(match string) string {
	if len(match) >= len(time.DateOnly) && strings.Index(match, "-") == 4 && match[7] == '-' {
		if _, err := time.Parse(time.DateOnly, match[:len(time.DateOnly)]); err != nil {
			return ""
		}
	}
	return match
}

// Is reports whether value is, as a whole, of that kind. Anything is text.
func Is(kind, value string) bool {
	e, typed := extractors[kind]
	if !typed {
		return kind == "text" || kind == ""
	}
	found := e.find(value)
	return len(found) == 1 && found[0] == span{0, len(value)} || kind == "amount" && Is("number", value)
}
