package hosts

import (
	"fmt"
	"strings"
)

const (
	sectionBegin = "<!-- witan:begin (peer setup rewrites what is between these marks) -->"
	sectionEnd   = "<!-- witan:end -->"
)

// section keeps the instructions in a Markdown file, between two marks.
type section struct {
	header string // the front matter of a file that has nothing else
}

// find returns an empty span if the file has no section.
func (section) find(d *document) (start, end int, err error) {
	start, end = strings.Index(d.text, "<!-- witan:begin"), strings.Index(d.text, sectionEnd)
	switch begins, ends := strings.Count(d.text, "<!-- witan:begin"), strings.Count(d.text, sectionEnd); {
	case begins == 0 && ends == 0:
		return 0, 0, nil
	case begins != 1 || ends != 1 || end < start:
		return 0, 0, fmt.Errorf("line %d: there must be one witan:begin mark, and one witan:end after it", d.line(max(start, end)))
	}
	return start, end + len(sectionEnd), nil
}

func (s section) add(d *document) error {
	start, end, err := s.find(d)
	if err != nil {
		return err
	}
	block := sectionBegin + "\n" + instructions + "\n" + sectionEnd
	if end > 0 {
		d.splice(start, end, block)
		return nil
	}
	if d.text == "" {
		d.splice(0, 0, s.header)
	}
	d.appendBlock(block)
	return nil
}

func (s section) remove(d *document) error {
	start, end, err := s.find(d)
	if end > 0 {
		d.cutBlock(start, end)
		if tidy(d.text) == tidy(s.header) && s.header != "" {
			d.splice(0, len(d.text), "")
		}
	}
	return err
}
