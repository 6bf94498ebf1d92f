package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func ids(hits []Hit) []string {
	var out []string
	for _, h := range hits {
		out = append(out, h.ID)
	}
	return out
}

func TestFindsWhatWasMeant(t *testing.T) {
	x := New()
	for id, text := range map[string]string{
		"refund":   "Refunds are issued to the original payment method.",
		"eligible": "Eligibility requirements for overdraft protection",
		"tool":     "Use open_bank_account_4821 when verified.",
		"parts":    "Open a bank account at branch 4821; the bank will open the account.",
		"order":    "Order ORD-77123 went to maria.lopez@example.com for $2,500.00",
		"camel":    "Call getUserDetails first",
		"accents":  "Le café de la Hauptstraße",
		"chinese":  "信用卡的年费可以在三十天内退还",
		"chinese2": "用信件寄出卡片",
		"japanese": "パスワードを再設定する方法",
		"korean":   "비밀번호를 변경하세요",
		"russian":  "Возврат денег занимает три недели",
		"hindi":    "खाता बंद करने की प्रक्रिया",
		"arabic":   "إِغْلَاق الحساب",
		"thai":     "วิธีเปิดบัญชีธนาคาร",
		"filler":   "To be or not to be",
	} {
		x.Add(id, text)
	}
	for query, want := range map[string]string{
		"how is it refunded?": "refund", "refnud": "refund", "elligibilty": "eligible", "overdarft": "eligible", "over draft": "eligible",
		"open_bank_account_4821": "tool", "openBankAccount4821": "tool",
		"ord77123": "order", "77123": "order", "maria.lopez@example.com": "order", "2500": "order", "ＯＲＤ－７７１２３": "order",
		"user details": "camel", "get_user_details": "camel", "cafe": "accents", "HAUPTSTRASSE": "accents",
		"信用卡": "chinese", "年费怎么退": "chinese", "パスワード": "japanese", "비밀번호": "korean",
		"неделя": "russian", "вазврат": "russian", "खाता": "hindi", "اغلاق": "arabic", "บัญชี": "thai", "to be": "filler",
	} {
		if got := ids(Rank(query, 1, nil, x)); !slices.Equal(got, []string{want}) {
			t.Errorf("Rank(%q) = %v, want %s", query, got, want)
		}
	}
	for _, query := range []string{"", " ?! ", "zebra", "where is the zebra", "77124", "tank", "whem", "\xff"} {
		if got := Rank(query, 5, nil, x); len(got) > 0 {
			t.Errorf("Rank(%q) = %v, want nothing", query, got)
		}
	}
}

func TestTitlesOutrankHeadingsAndHeadingsTheBody(t *testing.T) {
	x := New()
	x.Add("a", "# Cards\n## Limits\nfees")
	x.Add("b", "# Cards\n## Fees\nlimits")
	x.Add("c", "# Fees\n## Cards\nlimits")
	if got := ids(Rank("fee", 5, nil, x)); !slices.Equal(got, []string{"c", "b", "a"}) {
		t.Errorf("got %v", got)
	}
}

func TestTiesGoToTheSmallestIDOnAnyBucket(t *testing.T) {
	x := New()
	for n := range 2*bucketSize + 1 {
		x.Add(fmt.Sprint("n", n), "same text")
	}
	x.Add("a", "same text")
	if got := ids(Rank("text", 2, nil, x)); !slices.Equal(got, []string{"a", "n0"}) {
		t.Errorf("got %v", got)
	}
}

func TestKeepIsAskedLazilyBestFirstWithNoLockHeld(t *testing.T) {
	x := New()
	for _, id := range []string{"e", "d", "c", "b", "a"} {
		x.Add(id, "same text")
	}
	var asked []string
	hits := Rank("text", 2, func(id string) bool {
		asked = append(asked, id)
		x.Remove("absent") // takes the write lock
		return id > "b"
	}, x, nil, x)
	if !slices.Equal(ids(hits), []string{"c", "d"}) || !slices.Equal(asked, []string{"a", "b", "c", "d"}) {
		t.Errorf("got %v after asking %v", hits, asked)
	}
}

func TestALongNoteWithBothNamesOutranksShortOnesWithOne(t *testing.T) {
	x := New()
	for i := range 100 {
		x.Add(fmt.Sprint("other", i), "The card has passed its expiration date, so a new card was sent out today")
	}
	x.Add("first", "Isdali called")
	x.Add("last", "Ululba called")
	x.Add("both", "Isdali Ululba called. "+strings.Repeat("The card has passed its expiration date. ", 12))
	if got := ids(Rank("Isdali Ululba", 1, nil, x)); !slices.Equal(got, []string{"both"}) {
		t.Errorf("got %v", got)
	}
}
