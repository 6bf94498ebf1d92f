package target

import (
	"math/big"

	"github.com/witan/witan/internal/lazy"
)

// A leading zero or plus makes a text an account or a telephone, where each digit
// counts. The short exponent keeps "1e999999999" from being worked out.
var number = lazy.Regexp(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)

func parseNumber(text string) (*big.Rat, bool) {
	if len(text) > maxNumber || !number.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Amount reads a number that can count towards a total. A negative one cannot, or it would make room for more.
func Amount(text string) (*big.Rat, bool) {
	n, ok := parseNumber(text)
	return n, ok && n.Sign() >= 0
}
