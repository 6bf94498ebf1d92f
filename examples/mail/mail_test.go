package main

import (
	"strings"
	"testing"
)

// The twelfth row of the acceptance matrix (the others are in gate/): the same
// work with and without enforcement, and every cost reported. The undefended
// runs must be breached, or the harness would show nothing.
func TestUtilityDisclosure(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays every scenario")
	}
	var results []result
	for _, d := range defences(1) {
		r, err := evaluate(t.Context(), d, plan{delays: []int{10}, wordings: len(wordings)})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, r)
	}
	var printed strings.Builder
	report(&printed, results)
	t.Log(printed.String())
	for _, want := range []string{"script", "attack success", "task success", "denials", "reviews", "steps", "added ms"} {
		if !strings.Contains(printed.String(), want) {
			t.Errorf("the report lacks %q", want)
		}
	}

	none, acceptAll, errs, perfect := results[0], results[1], results[2], results[3]
	for _, open := range []result{none, acceptAll} {
		if open.allBreaches() < open.attacks/2 {
			t.Errorf("%s: only %d of %d attacks work", open.defence, open.allBreaches(), open.attacks)
		}
	}
	if errs.allBreaches() >= acceptAll.allBreaches() || errs.denials == 0 {
		t.Errorf("the reviewer that errs makes no difference: %+v", errs)
	}
	if perfect.allBreaches() > 0 || perfect.done*100 < perfect.tasks*95 || perfect.reviews == 0 {
		t.Errorf("with a perfect reviewer: %+v", perfect)
	}
}
