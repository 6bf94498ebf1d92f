package visible

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A char is a character, or an invalid byte, and how to show it.
type char struct {
	r    rune
	kind Kind
}

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
	blackFlag  = '\U0001f3f4'
	firstTag   = '\U000e0000'
	cancelTag  = '\U000e007f'
)

func classify(s string) []char {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	chars := make([]char, 0, utf8.RuneCountInString(s))
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			chars = append(chars, char{rune(s[i]), Invalid})
		} else {
			chars = append(chars, char{r, kindAlone(r)})
		}
	}
	spareOrdinaryUses(chars)
	markStrayAccents(chars)
	markLookAlikes(chars)
	return chars
}

// kindAlone judges r without its neighbours. What is not known to be visible is not plain.
func kindAlone(r rune) Kind {
	switch {
	case ' ' <= r && r <= '~', r == '\n', r == '\t':
		return Plain
	case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp):
		return Control
	case unicode.Is(unicode.Bidi_Control, r):
		return Direction
	case firstTag <= r && r <= cancelTag:
		return Tag
	case r == opening, r == closing:
		return LookAlike
	case r == '\u2800', r == '\ufffc', r == '\U0001d159', // blank, though Unicode calls them symbols
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return Invisible
	case r == '\u00a0', r == '\u202f', r == '\u3000', // the spaces of French and Chinese typography
		unicode.IsPrint(r), isEmoji(r):
		return Plain
	}
	return Invisible
}

// isEmoji goes by block, so that emoji newer than Go's tables stay readable.
func isEmoji(r rune) bool {
	return 0x1f000 <= r && r <= 0x1faff || 0x2190 <= r && r <= 0x2bff && unicode.IsSymbol(r) ||
		r > unicode.MaxASCII && strings.ContainsRune("©®‼⁉™ℹ〰〽㊗㊙", r)
}

// spareOrdinaryUses keeps the invisible characters that emoji and some scripts are spelled with.
func spareOrdinaryUses(chars []char) {
	for i := 1; i < len(chars); i++ {
		if chars[i].kind == Plain || chars[i-1].kind != Plain {
			continue
		}
		before, after := chars[i-1].r, rune(0)
		if i+1 < len(chars) && chars[i+1].kind == Plain {
			after = chars[i+1].r
		}
		spared := 0
		switch r := chars[i].r; {
		case (r == emojiStyle || r == textStyle) && isEmoji(before),
			r == emojiStyle && after == keycap && strings.ContainsRune("0123456789#*", before),
			r == joiner && (isEmoji(before) || before == emojiStyle) && isEmoji(after),
			(r == joiner || r == nonJoiner) && joins(before) && joins(after):
			spared = 1
		case before == blackFlag:
			spared = flagTags(chars[i:])
		}
		for j := range spared {
			chars[i+j].kind = Plain
		}
	}
}

// joins reports whether r is of a script whose spelling needs joiners.
func joins(r rune) bool {
	const devanagari, pastSinhala = 0x0900, 0x0e00
	return unicode.In(r, unicode.L, unicode.M) && (devanagari <= r && r < pastSinhala || unicode.In(r, unicode.Arabic, unicode.Syriac))
}

// flagTags returns how many leading tags spell the flag of England, Scotland or Wales.
func flagTags(chars []char) int {
	for _, flag := range []string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"} {
		if len(chars) >= len(flag) && slices.EqualFunc(chars[:len(flag)], []byte(flag), func(c char, b byte) bool {
			return c.r == firstTag+rune(b)
		}) {
			return len(flag)
		}
	}
	return 0
}

// markStrayAccents marks those that would land on something that is not the text's own.
func markStrayAccents(chars []char) {
	room := 0
	for i, c := range chars {
		switch {
		case c.kind != Plain || c.r == '\n' || c.r == '\t':
			room = 0
		case c.r < utf8.RuneSelf || !unicode.In(c.r, unicode.Mn, unicode.Me, unicode.Cf):
			room = maxStackedMarks
		case room > 0:
			room--
		case !unicode.Is(unicode.Cf, c.r):
			chars[i].kind = Invisible
		}
	}
}
