package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"

	"github.com/witan/witan/internal/serve/api"
)

// pages yields up to limit rows, or all if it is 0. Only the first page can be
// empty. Get is given the last row so far, at first the zero row, and how many to get.
func pages[T any](limit int, get func(last T, size int) ([]T, error)) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var last T
		for got := 0; limit == 0 || got < limit; {
			size := api.MaxPage
			if limit > 0 {
				size = min(size, limit-got)
			}
			rows, err := get(last, size)
			if len(rows) > 0 {
				last, got = rows[len(rows)-1], got+len(rows)
			} else if got > 0 && err == nil {
				return
			}
			if !yield(rows, err) || err != nil || len(rows) < size {
				return
			}
		}
	}
}

func gather[T any](pages iter.Seq2[[]T, error]) (all []T, _ error) {
	for rows, err := range pages {
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// printPages is print for a listing of any length, of which it holds one page.
func printPages[T any](e *env, pages iter.Seq2[[]T, error], human func(w io.Writer, page []T)) error {
	if e.printed != nil {
		e.printed([]T{})
	}
	w, opened := bufio.NewWriter(e.stdout), false
	for page, err := range pages {
		// Whoever reads the output may be slow, or need this home.
		if err = cmp.Or(err, e.release()); err != nil {
			return err
		}
		if !e.json {
			human(w, page)
		} else if len(page) > 0 {
			err, opened = writeElements(w, page, opened), true
		}
		if err = cmp.Or(err, w.Flush()); err != nil {
			return err
		}
	}
	switch { // Flush reports a failure
	case opened:
		_, _ = w.WriteString("\n]\n")
	case e.json:
		_, _ = w.WriteString("[]\n")
	}
	return w.Flush()
}

// writeElements begins or continues a JSON array, and leaves it open.
func writeElements[T any](w io.Writer, elements []T, opened bool) error {
	var text bytes.Buffer
	buffered := bufio.NewWriter(&text)
	if err := cmp.Or(writeJSON(buffered, elements, "  "), buffered.Flush()); err != nil {
		return err
	}
	array := bytes.TrimSuffix(text.Bytes(), []byte("\n]\n"))
	if opened {
		array[0] = ','
	}
	_, err := w.Write(array)
	return err
}
