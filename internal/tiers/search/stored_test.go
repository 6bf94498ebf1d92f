package search

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestASegmentThatIsNotStoredYetHasNoWordOfARemovedDocument(t *testing.T) {
	x := New()
	for i := range 10 {
		x.Add(fmt.Sprint(i), "parcel")
	}
	x.Add("secret", "parcel for zanzibar")
	Rank("parcel", 1, nil, x)
	x.Remove("secret")
	holds := func(stored bool) bool {
		return slices.ContainsFunc(x.Segments(func(string) bool { return stored }), func(s Segment) bool {
			return bytes.Contains(s.Data, []byte("zanzibar")) || bytes.Contains(s.Data, []byte("secret"))
		})
	}
	if !holds(true) {
		t.Error("a stored segment was written again for one removal")
	}
	if holds(false) {
		t.Error("a new file would have the removed words")
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	x := New()
	x.Add("a", "parcel")
	segments := x.Segments(nil)
	for i := range segments[0].Data {
		damaged := segments[0]
		damaged.Data = slices.Clone(damaged.Data)
		damaged.Data[i] ^= 1
		cut := segments[0]
		cut.Data = cut.Data[:i]
		for _, s := range []Segment{damaged, cut} {
			if _, err := Restore([]Segment{s}); err == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

// If this fails, stored indexes would rank otherwise than new ones. Raise edition, and then give the new check here.
func TestTheEditionChangesWithTheBytes(t *testing.T) {
	x := New()
	x.Put(Document{ID: "a", Thread: "t", Place: 3, Time: time.Unix(1e9, 0), Text: "# Cash back\n## Refunds\n" +
		"Isn't ORD-77123, getUser_v2, $2,500.00, C++ or 🔥 due on 5 March 2026? Hauptstraße l'école неделя 年费 الخادم"})
	if got, want := checkOf(x.Segments(nil)[0].Data), "-4e986542.2"; got != want {
		t.Errorf("the check is %s, and was %s", got, want)
	}
}

func TestSegmentsStayFewHoweverDocumentsArrive(t *testing.T) {
	x := New()
	for i := range 3000 {
		x.Add(fmt.Sprint(i), fmt.Sprintf("ticket %d is about a parcel", i))
		if n := len(x.current()); n > fullLevel*mergeWidth {
			t.Fatalf("%d segments for %d documents", n, i+1)
		}
	}
}
