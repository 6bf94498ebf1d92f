package policy

import (
	"fmt"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// lexeme matches a string, a comment, a separator or an operator.
var lexeme = lazy.Regexp(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/|[;,.]|\|\||&&|[-+*!(\[{]|\bif\b`)

// checkComplexity stands before Cedar, which recurses once for each operator with
// no bound, and takes time in the square of the length of "a has b.c.d".
func checkComplexity(text string) error {
	operators, steps := 0, 0
	for _, at := range lexeme.FindAllStringIndex(text, -1) {
		switch text[at[0]] {
		case '"', '/':
		case ';':
			operators, steps = 0, 0
		case ',':
			steps = 0
		case '.':
			operators, steps = operators+1, steps+1
		default:
			operators, steps = operators+1, 0
		}
		if operators > maxOperators || steps > maxSteps {
			return &Error{1 + strings.Count(text[:at[0]], "\n"), fmt.Sprintf(
				"the rule is over the limit of %d operators and brackets, or of %d attributes in a row; split it, or use a set",
				maxOperators, maxSteps)}
		}
	}
	return nil
}
