package convert

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/ledongthuc/pdf"
)

func elements(array pdf.Value) iter.Seq[pdf.Value] {
	return func(yield func(pdf.Value) bool) {
		for i := 0; i < array.Len() && yield(array.Index(i)); i++ {
		}
	}
}

func numbers(values []pdf.Value) (found []float64) {
	for _, v := range values {
		if v.Kind() == pdf.Integer || v.Kind() == pdf.Real {
			found = append(found, v.Float64())
		}
	}
	return found
}

// unpacked returns a stream, or a list of them as one. Like the library, it panics at damage.
func unpacked(v pdf.Value) []byte {
	streams := slices.Collect(elements(v))
	if v.Kind() == pdf.Stream {
		streams = []pdf.Value{v}
	}
	var all bytes.Buffer
	for _, stream := range streams {
		if _, err := all.ReadFrom(io.LimitReader(stream.Reader(), int64(maxUnpacked+1-all.Len()))); err != nil {
			panic(err)
		}
		if all.WriteByte('\n'); all.Len() > maxUnpacked {
			panic(errTooLarge)
		}
	}
	return all.Bytes()
}

// interpret calls do with each operator of a program and its operands.
func interpret(program []byte, do func(operator string, operands []pdf.Value)) {
	// The library never returns from a hexadecimal string that is open at the end. This comment is an error inside one.
	program = append(slices.Clip(program), "\n%%\n"...)
	// It interprets only a stream in a PDF.
	file := fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj\n<</Length %d>>\nstream\n%s\nendstream\nendobj\n", len(program), program)
	file = fmt.Appendf(file, "xref\n1 1\n0000000009 00000 n \ntrailer\n<</Size 2/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", len(file))
	r, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err)
	}
	pdf.Interpret(r.Trailer().Key("Root"), func(stack *pdf.Stack, operator string) {
		operands := make([]pdf.Value, stack.Len())
		for i := range slices.Backward(operands) {
			operands[i] = stack.Pop()
		}
		do(operator, operands)
	})
}
