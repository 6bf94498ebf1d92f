//go:build !purego

package zip215

import "testing"

func TestProcessorsWithoutADXGetTheSameSums(t *testing.T) {
	defer func(had bool) { hasADX = had }(hasADX)
	hasADX = false
	TestSumMatchesTheLibrary(t)
}
