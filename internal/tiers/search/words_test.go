package search

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// finds checks what each query finds among texts, which are their own ids: the first
// results, parted by " | ". A last "|" means that there are no others.
func finds(t *testing.T, texts []string, queries map[string]string) {
	t.Helper()
	x := New()
	for _, text := range texts {
		x.Add(text, text)
	}
	for query, want := range queries {
		var got string
		for _, hit := range Rank(query, 10, nil, x) {
			got += hit.ID + " | "
		}
		if exact := strings.HasSuffix(want, "|"); exact && strings.TrimSpace(got) != strings.TrimPrefix(want, "|") || !exact && !strings.HasPrefix(got, want+" | ") {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestReadsDatesInAnyUsualSpelling(t *testing.T) {
	for want, texts := range map[string][]string{
		"2026-3-5": {
			"2026-03-05", "2026/3/5", "2026.03.05", "20260305", "at 2026-03-05T10:30:00Z", "backup-2026-03-05.tar", "05.03.2026", "5. 3. 2026", "05.03.26",
			"5 March 2026", "March 5th, 2026", "the 5th of March, 2026", "Thu, 05 Mar 2026 10:30", "Mar. 5, 2026", "05-Mar-2026", "05-MAR-26", "05MAR2026",
			"2026-Mar-05", "Room 12, March 5, 2026", "5. März 2026", "le 5 mars 2026", "5 de marzo de 2026", "5 de março de 2026", "5 maart 2026",
			"5 marca 2026", "5. maaliskuuta 2026", "2026. március 5.", "5 марта 2026 года", "5-го марта 2026", "5 Μαρτίου 2026", "٥ مارس ٢٠٢٦", "5 במרץ 2026",
			"5 मार्च 2026", "2026年3月5日", "２０２６年３月５日", "2026년 3월 5일",
		},
		"2026-5-3 2026-3-5":   {"3/5/2026", "03-05-2026", "3/5/26"},
		"2026-3-25":           {"3/25/2026", "25/3/2026"},
		"2026-3-5 2026-3-9":   {"2026-03-05/2026-03-09", "05.03.2026-09.03.2026"},
		"2026-5-1":            {"le 1er mai 2026", "1º de mayo de 2026", "1 may 2026"},
		"0-3-5":               {"March 5", "on 5 March.", "March the 5th", "5 March 10:30", "3月5号"},
		"2026-3-0":            {"March 2026", "2026-03", "03/2026", "mars 2026", "marzo de 2026", "2026年3月"},
		"0-3-0":               {"March", "the March invoices", "im März", "en mars", "в марте", "3月"},
		"0-5-0":               {"May", "in May", "in may we left", "mid-May"},
		"2026-1-2 2026-12-31": {"from 2 January 2026 to 31 December 2026"},
		"": {
			"You may cancel", "May I cancel?", "up to 5 may be sent", "Jan called", "a probe on Mars", "version 1.2.10", "10.10.10.10", "3/4 cup",
			"2026-13-01", "45.03.2026", "ORD-77123456", "555-12-3456", "2019-2020", "2026.5 metres", "3个月",
		},
	} {
		for _, text := range texts {
			var got []string
			for _, d := range datesIn(fold(text)) {
				got = append(got, fmt.Sprintf("%d-%d-%d", d.year, d.month, d.day))
			}
			if !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("%q has the dates %q, want %q", text, got, want)
			}
		}
	}
}

func TestTheSameDateInAnotherSpellingBeatsAnotherDate(t *testing.T) {
	const outage, freeze, audit = "Outage on 2026-03-05", "A freeze of 5 days begins on March 9, 2026", "Audit am 3. Juli 2025"
	finds(t, []string{outage, freeze, audit, "Ticket 09 of 03 in 2026", "You may cancel", "Party on 14.05.2026"}, map[string]string{
		"5 March 2026": outage, "March 5th": outage, "05.03.2026": outage, "3/5/2026": outage, "2026年3月5日": outage,
		"2026-03-09": freeze, "9 mars": freeze, "July": audit + " |", "2025-07": audit,
		"what happened in May?": "Party on 14.05.2026", "may I cancel?": "You may cancel |",
	})
}

func TestKeepsTheSymbolsThatMeanSomething(t *testing.T) {
	finds(t, []string{
		"C", "in C#", "in C++17", "in F#", "the net", "on .NET 8", "use Notepad++", "use Notepad", "blood A+", "a+b", "ticket#12",
		"€50", "£50", "50%", "§ 50", "🔥 urgent", "👍🏽 agreed", "❤️ liked", "🇩🇪 office", "🇪🇸 office", "│ boxed",
	}, map[string]string{
		"C": "C |", "C#": "in C# |", "c++": "in C++17 |", "F#?": "in F# |", ".NET": "on .NET 8", "net": "the net",
		"notepad++": "use Notepad++", "A+": "blood A+ |", "b": "a+b |", "ticket": "ticket#12 |",
		"50 €": "€50", "£50": "£50", "50 %": "50%", "§50": "§ 50",
		"🔥": "🔥 urgent |", "👍": "👍🏽 agreed |", "❤": "❤️ liked |", "🇪🇸": "🇪🇸 office |", "│": "|",
	})
	finds(t, []string{"example.net", "an API in ASP.NET Core"}, map[string]string{".NET": "an API in ASP.NET Core"})
}

func TestFindsWordsBehindAttachedArticles(t *testing.T) {
	const arabic, hebrew = "يجب حفظ النسخة الاحتياطية بالخادم في المكتب", "הגיבוי נשמר בשרת של המשרד"
	const limit, french, italian = "وللحد بريد", "Lʼécole ferme jusqu'à lundi", "La chiave dell’ufficio"
	finds(t, []string{arabic, hebrew, limit, french, italian, "l'hôtel", "a Dell laptop", "O'Rourke"}, map[string]string{
		"خادم": arabic + " |", "مكتب": arabic + " |", "والخادم": arabic + " |", "حد": limit + " |", "بالبريد": limit + " |",
		"שרת": hebrew + " |", "משרד": hebrew + " |", "ומהשרת": hebrew + " |",
		"école": french + " |", "l'école": french + " |", "ufficio": italian + " |", "Dell": "a Dell laptop |", "rourke": "O'Rourke |",
	})
}

func TestFindsWordsInsideCompounds(t *testing.T) {
	const (
		backup, database, file = "Die Datenbanksicherung läuft nachts", "Eine Datenbank für alle Kunden der Firma", "Der Kundenvertragsdatei fehlt etwas"
		dutch, swedish, danish = "Het wachtwoord staat bij de fietsenstalling", "Vår bilförsäkring gäller en server", "Husk at nøglekortet skal med"
	)
	finds(t, []string{backup, database, file, dutch, swedish, danish, "Support for passports"}, map[string]string{
		"Datenbank": database + " | " + backup + " |", "Sicherung": backup + " |", "Vertrag": file + " |", "Firmakunden": database + " |",
		"woord": dutch + " |", "fiets": dutch + " |", "bil": swedish + " |", "försäkring": swedish + " |", "serverna": swedish + " |", "nøgle": danish + " |",
		"port": "|",
	})
	// Nothing shows the language of these.
	finds(t, []string{"Serverwartung Freitag", "Kreditkarte gesperrt"}, map[string]string{"Wartung": "Serverwartung Freitag |", "Karte": "Kreditkarte gesperrt |"})
}

func TestEnglishWordsAreNotOpened(t *testing.T) {
	const text = "Ms van der Berg of Zürich, at MIT, has an EIN, a discount, support, information and a cardiovascular category"
	finds(t, []string{text, "cash back"}, map[string]string{"count": "|", "port": "|", "format": "|", "car": "|", "cat": "|", "cashback": "cash back |"})
}

func TestAPromptIsReadAsAQueryIs(t *testing.T) {
	x := New()
	x.Add("outage", "Outage on 2026-03-05")
	x.Add("backup", "הגיבוי נשמר בשרת")
	for prompt, want := range map[string]string{"what was it on March 5th, 2026?": "outage", "השרת": "backup", "what was it on March 9th, 2026?": ""} {
		if got := strings.Join(Relevant(prompt, 5, x), " "); got != want {
			t.Errorf("%q gets %q, want %q", prompt, got, want)
		}
	}
}

func TestNoWordThatTheStemmerWouldChangeIsKeptFromIt(t *testing.T) {
	data, err := os.ReadFile("testdata/conversations/tuning/developer.txt")
	if err != nil {
		t.Fatal(err)
	}
	for word := range tokens(string(data)) {
		env := snowballstem.NewEnv(word.text)
		if english.Stem(env); stem(word.text) != env.Current() {
			t.Errorf("%q has the stem %q, want %q", word.text, stem(word.text), env.Current())
		}
	}
}

func FuzzAQueryAndATextAreReadAlike(f *testing.F) {
	for _, seed := range []string{"5th of March, 2026", "3/5/26 2026年3月5日", "05-Mar-26 in may", "l'école C++ .NET 🇩🇪 בשרת Die Datenbanksicherung"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text, _, _ = strings.Cut(clip(text, maxQueryBytes), "\n")
		counts, _ := analyze(text)
		for _, token := range parseQuery(text) {
			if token.kind != echo && counts[token.key()] == 0 {
				t.Errorf("a query has %q, which the same text is not indexed under", token.text)
			}
		}
	})
}
