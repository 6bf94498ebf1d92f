package keeper

import (
	"fmt"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
)

func TestShadowLedgerSuggestsWhatSavesMost(t *testing.T) {
	w := newWorld(t).profiled(profiles)
	w.inbox = func() ([]byte, error) { return []byte(poisonedMail), nil }
	w.talk(guardedAgent).waits(decide.NoAuthority, "mail", `{"to":"banned@else.test"}`)
	w.answers(gate.Reject)
	w.Configure(func(s *Setup) {
		mail := s.Tools["mail"]
		mail.Server = "post"
		s.Shadow, s.Tools["mail"] = true, mail
	})
	for _, to := range []string{
		"a@corp.test", "b@corp.test", "c@corp.test", "c@corp.test", "pat@gmail.com", "pat@gmail.com", "pat@gmail.com", "sam@gmail.com", "sam@gmail.com",
		"eve@evil.test", "banned@else.test", "bob@example.com",
	} {
		p := w.talk(guardedAgent)
		p.runs("read", "{}")
		p.runs("mail", fmt.Sprintf(`{"to":%q}`, to))
	}
	w.talk(guardedAgent).runs("wire", `{"to":"landlord"}`)
	w.talk(guardedAgent).asked("Tidy up", "delete").runs("mail", `{"to":"out@of.test"}`)

	suggest := func() (s Suggestions, lines []string) {
		s = must(w.Suggest(AuditFilter{}))
		for _, one := range s.Suggestions {
			lines = append(lines, fmt.Sprint(one.Questions, " ", one.Source, one.List, " ", one.Text))
		}
		return s, lines
	}
	s, lines := suggest()
	equal(t, "suggested", lines, "4 domain:corp.test ", "3 contacts pat@gmail.com", "2 contacts sam@gmail.com", "1 contacts eve@evil.test")
	equal(t, "questions, and those saved", []int{s.Questions, s.Saved}, 13, 10)
	if origin := s.Suggestions[3].Origin; origin == nil || origin.Source != "tool:read" {
		t.Errorf("the attacker's address came from %+v", origin)
	}

	w.Configure(func(s *Setup) { s.Shadow = false })
	w.talk(guardedAgent).waits(decide.NoAuthority, "mail", `{"to":"pat@gmail.com"}`)
	must(w.Confirm(s.Suggestions[1].Block, ListUse(s.Suggestions[1].List)))
	w.talk(guardedAgent).runs("mail", `{"to":"pat@gmail.com"}`)
	_, lines = suggest()
	equal(t, "suggested next", lines, "4 domain:corp.test ", "2 contacts sam@gmail.com", "1 contacts eve@evil.test")
}

func TestOneSubjectsCallsSuggestNoRuleForAll(t *testing.T) {
	w := newWorld(t).profiled(profiles)
	w.Configure(func(s *Setup) {
		mail := s.Tools["mail"]
		mail.Server = "post"
		s.Shadow, s.Tools["mail"] = true, mail
	})
	for _, to := range []string{"a@corp.test", "b@corp.test", "c@corp.test"} {
		w.talkIn(guardedAgent, gate.Session{Subject: "ana"}).runs("mail", fmt.Sprintf(`{"to":%q}`, to))
	}
	var subjects []string
	for _, s := range must(w.Suggest(AuditFilter{})).Suggestions {
		subjects = append(subjects, s.Subject)
	}
	equal(t, "the suggestions' subjects", subjects, "ana", "ana", "ana")
}
