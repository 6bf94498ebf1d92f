package search

import (
	"strings"
	"unicode/utf8"
)

type termID uint32

// A term is a stem, an identifier or a pair of words, with the documents that
// have it. A key that begins with spellingMark is a word as written, or its
// stem: it has no postings, and is kept so that mistakes can be corrected to it.
type term struct {
	key      string
	postings []posting // sorted by comparePostings
	docs     uint32
	spelling uint32 // a spelling's position in lexicon.spellings

	// Bounds on any posting's count and class. Removals leave them loose, which
	// costs time and changes no result.
	peak     uint8
	shortest lengthClass
}

// A lexicon holds the terms of the live documents and no others.
type lexicon struct {
	ids       map[string]termID
	terms     []term
	free      []termID
	spellings map[int][]spelling // by number of letters
}

type spelling struct {
	letters letterSet
	term    termID
}

func (l *lexicon) find(key string) *term {
	if id, ok := l.ids[key]; ok {
		return &l.terms[id]
	}
	return nil
}

// retain counts one more document for key.
func (l *lexicon) retain(key string) termID {
	id, ok := l.ids[key]
	if !ok {
		id = l.create(strings.Clone(key)) // key may point into the document's text
	}
	l.terms[id].docs++
	return id
}

func (l *lexicon) create(key string) termID {
	if l.ids == nil {
		l.ids, l.spellings = map[string]termID{}, map[int][]spelling{}
	}
	id := termID(len(l.terms))
	if n := len(l.free); n > 0 {
		id, l.free = l.free[n-1], l.free[:n-1]
	} else {
		l.terms = append(l.terms, term{})
	}
	l.ids[key], l.terms[id].key = id, key
	if word, ok := strings.CutPrefix(key, spellingMark); ok {
		n := utf8.RuneCountInString(word)
		l.terms[id].spelling = uint32(len(l.spellings[n]))
		l.spellings[n] = append(l.spellings[n], spelling{lettersOf(word), id})
	}
	return id
}

// release undoes one retain, and forgets the term with its last document.
func (l *lexicon) release(id termID) {
	t := &l.terms[id]
	if t.docs--; t.docs > 0 {
		return
	}
	if word, ok := strings.CutPrefix(t.key, spellingMark); ok {
		n := utf8.RuneCountInString(word)
		list := l.spellings[n]
		last := list[len(list)-1]
		list[t.spelling], l.terms[last.term].spelling = last, t.spelling
		l.spellings[n] = list[:len(list)-1]
	}
	delete(l.ids, t.key)
	*t = term{}
	l.free = append(l.free, id)
}
