package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/witan/witan/internal/text/passage"
)

// A Document is a file of prose, or one record of a file. All of it is untrusted, File and Key included.
type Document struct {
	// File is the path as it was opened, or "" for standard input.
	File string
	// Key is "" for a file of prose, and "part 1" and so on for a very long one. For a record it is its id, or else its title, or else a short
	// hash of its text. It is unique within the file, printable, and at most maxKeyBytes long.
	Key string
	// Where is the file and line of its start.
	Where string
	// Text is Markdown.
	Text string
	// Details holds a long record's other fields, which are repeated under each passage.
	Details string
	// Whole means that Text is one passage, byte for byte: a short record, or an exported block.
	Whole bool
	// Hidden is what a reader of the page would not see. It is not in Text.
	Hidden string

	// The rest is zero unless the file gave it.
	Type, Namespace, Subject string
	// The Time of a file of prose is its front matter's date, or else when it was modified.
	Time, Expires time.Time
	// Personal means that the document is about someone, but the file does not say
	// whose memory it is. It must not be stored without a subject. Subject, if
	// set, is the person's name, for want of a better one from the caller.
	Personal bool
}

// Passages returns the document as agents are served it.
func (d Document) Passages() []passage.Passage {
	if d.Whole {
		return []passage.Passage{{Text: d.Text, Raw: d.Text, Line: 1}}
	}
	passages := passage.Cut(d.Text)
	if d.Details != "" {
		for i := range passages {
			passages[i].Text += "\n\n" + d.Details
		}
	}
	return passages
}

// Skipped says what was left out, and why. It is the only error that a stream yields.
type Skipped struct {
	Where string `json:"where"`
	Why   string `json:"why"`
	// File is the file or folder as it was opened, or "" for standard input.
	File string `json:"-"`
	// Whole is set if the caller named this very file or folder, and nothing came of it.
	Whole bool `json:"-"`
	// Unread means that File, or a part of it, could not be read, so nothing of it may be
	// superseded. It is false for what was left out on purpose or holds nothing.
	Unread bool `json:"unread,omitempty"`
}

func (s *Skipped) Error() string { return s.Where + ": " + s.Why }

// sendRecord sends d under a key that is as close to d.Key as it can be.
func (in input) sendRecord(d Document) {
	d.File, d.Key = in.file, in.keys.add(d)
	if len(d.Text) <= maxDocumentBytes {
		in.send(d, nil)
		return
	}
	n := 0
	for _, text := range passage.Parts(d.Text, maxDocumentBytes) {
		part := d
		n++
		part.Key, part.Text = fmt.Sprint(d.Key, " part ", n), text
		part.Key = in.keys.add(part)
		if in.send(part, nil); in.stopped {
			return
		}
	}
}

// A keySet counts the uses of each key in a file. It holds hashes, since a file may have millions of long keys.
type keySet map[[16]byte]int

// add returns a key for d that no earlier record has. Of records that share an id
// or title, the first keeps it, and the others are told apart by their text.
func (s keySet) add(d Document) string {
	hash := func() string { return shortHash(d.Namespace, d.Subject, d.Text, d.Details) }
	key := printable(d.Key)
	if key == "" {
		key = hash()
	} else if s.use(key) == 1 {
		return key
	} else {
		key += "~" + hash()
	}
	for unique := key; ; {
		if s.use(unique) == 1 {
			return unique
		}
		unique = fmt.Sprintf("%s~%d", key, s.use("\x00"+key)+1)
	}
}

func (s keySet) use(key string) int {
	sum := sha256.Sum256([]byte(key))
	s[[16]byte(sum[:16])]++
	return s[[16]byte(sum[:16])]
}

// printable returns key as one line that has room for what add appends.
func printable(key string) string {
	const room = maxKeyBytes - 40
	line := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(key, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(line) > room {
		return strings.ToValidUTF8(line[:room], "") + "~" + shortHash(key)
	}
	return line
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
