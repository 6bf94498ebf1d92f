package jsonshape

import (
	"testing"

	"github.com/tailscale/hujson"
)

// measure is the slow twin of Check: the least limits that a parsed value fits.
func measure(v hujson.Value) (l Limits) {
	var members []hujson.Value
	switch v := v.Value.(type) {
	case *hujson.Array:
		members = v.Elements
	case *hujson.Object:
		for _, member := range v.Members {
			members = append(members, member.Value)
		}
	default:
		return l
	}
	l = Limits{Depth: 1, Width: len(members), Values: len(members)}
	for _, member := range members {
		inner := measure(member)
		l = Limits{max(l.Depth, 1+inner.Depth), max(l.Width, inner.Width), l.Values + inner.Values}
	}
	return l
}

func FuzzCheckCountsWhatAParserFinds(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,2,{"b":[]}],"c":{}}`, `["[[[,,,","\"]","\\",[0,0,]]`, "[/*/ [[ */1, // \"\n[[2]]]", `,]],[`, `"`, `/*`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if (Limits{Depth: 1000}).Check(text) != nil {
			return
		}
		parsed, err := hujson.Parse(text)
		if err != nil {
			return
		}
		least := measure(parsed)
		if err := least.Check(text); err != nil {
			t.Fatalf("%q fits %+v, but %v", text, least, err)
		}
		for _, limit := range []*int{&least.Depth, &least.Width, &least.Values} {
			if *limit--; *limit > 0 && least.Check(text) == nil {
				t.Fatalf("%q passed %+v", text, least)
			}
			*limit++
		}
	})
}
