// Package document spells a named document as claims, and reads it back.
//
// A claim is the document's Markdown with its name as the first line of the
// front matter, so a peer that knows nothing of documents can still read it:
//
//	---
//	document: "handbook/refunds.md"
//	title: Refunds
//	---
//
// A document too large for one claim goes in parts. The first lists the digests
// of the rest, so parts of two versions can never be taken for one document.
package document

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// A Part is what one claim holds of a document: usually all of it.
type Part struct {
	// Name is COLLECTION/NAME.
	Name string
	Text string
	// Rest lists, in the first of several parts, the digests of the others.
	Rest []string
	// Later marks each of those others.
	Later bool
	// Again tells apart claims that are otherwise the same bytes. A claim that was
	// replaced stays so, and its text can return under its name only as a new one.
	Again int
}

const (
	fence     = "---\n"
	laterPart = "part: continued\n"
	firstPart = "part: first, then "
)

var (
	header = lazy.Regexp(`\A---\ndocument: ("(?:[^"\\\n]|\\.)*")(?: # again ([1-9][0-9]{0,5}))?\n` +
		`(` + laterPart + `|` + firstPart + `([0-9a-f]{16}(?: [0-9a-f]{16})*)\n)?`)
	yamlKey = lazy.Regexp(`\A[A-Za-z_][\w-]*:\s`)
	ownKey  = lazy.Regexp(`(?m)^["']?(document|part)["']?\s*:`)
)

// String returns the claim's content. [Parse] is its exact inverse.
func (p Part) String() string {
	head := fence + "document: " + strconv.Quote(p.Name)
	if p.Again > 0 {
		head += " # again " + strconv.Itoa(p.Again)
	}
	switch head += "\n"; {
	case p.Later:
		head += laterPart
	case len(p.Rest) > 0:
		head += firstPart + strings.Join(p.Rest, " ") + "\n"
	}
	if rest, ok := strings.CutPrefix(p.Text, fence); ok && yamlKey.MatchString(rest) {
		if matter, _, closed := strings.Cut(rest, "\n"+fence); closed && !ownKey.MatchString(matter) {
			return head + rest
		}
	}
	return head + fence + p.Text
}

// Parse reads a claim's content, and reports whether it is a part of a document.
func Parse(content string) (Part, bool) {
	if !strings.HasPrefix(content, fence+"document: ") {
		return Part{}, false
	}
	m := header.FindStringSubmatch(content)
	if m == nil {
		return Part{}, false
	}
	name, err := strconv.Unquote(m[1])
	if err != nil || CheckName(name) != nil {
		return Part{}, false
	}
	p, rest := Part{Name: name, Later: m[3] == laterPart}, content[len(m[0]):]
	p.Again, _ = strconv.Atoi(m[2])
	if m[4] != "" {
		p.Rest = strings.Fields(m[4])
	}
	var alone bool
	if p.Text, alone = strings.CutPrefix(rest, fence); !alone {
		p.Text = fence + rest
	}
	// With a second spelling, a reviewer and an agent could be shown different front matter.
	if p.String() != content || len(p.Rest) >= maxParts {
		return Part{}, false
	}
	return p, true
}

// Digest names a later part in the first one's list, or a whole text among its versions.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Collection returns the first part of a name.
func Collection(name string) string {
	collection, _, _ := strings.Cut(name, "/")
	return collection
}

// CheckName says why name cannot be a document's.
func CheckName(name string) error {
	collection, rest, _ := strings.Cut(name, "/")
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if collection == "" || rest == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, hidden) {
		return fmt.Errorf("a document's name is COLLECTION/NAME, in at most %d bytes of printable text", maxName)
	}
	return nil
}
