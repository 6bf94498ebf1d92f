package importer

import (
	"strings"
	"testing"
	"time"
)

// scopes lists "subject: text" for each piece, with "?" after the subject of a personal one.
func scopes(data string) (lines []string) {
	for p, err := range Read("f", strings.NewReader(data), Options{}) {
		text, _, _ := strings.Cut(p.Text, "\n")
		switch {
		case err != nil:
			lines = append(lines, "! "+err.Error())
		case p.Personal:
			lines = append(lines, p.Subject+"?: "+text)
		default:
			lines = append(lines, p.Subject+": "+text)
		}
	}
	return lines
}

func TestWhatIsAboutSomeoneIsNeverForEveryone(t *testing.T) {
	const likes = `{"source":"ana_b","relationship":"likes","target":"tea"}`
	for name, c := range map[string]struct {
		data string
		want []string
	}{
		"mem0's ids": {`{"memory":"a","user_id":"ana","run_id":"r"} {"memory":"b","run_id":"r","agent_id":"x"} {"memory":"c","agent_id":"x"}
			{"memory":"d","app_id":"shop"} {"memory":"e","hash":"h","user_id":null} {"memory":"f","metadata":{"userId":7}}`,
			[]string{"ana: a", "run:r: b", "agent:x: c", "app:shop: d", "?: e", "7: f"}},
		"mem0 as a table": {"memory,user_id,run_id\na,ana,\nb,,r\nc,,\n", []string{"ana: a", "run:r: b", "?: c"}},
		"mem0's vector store": {`{"id":"1","payload":{"data":"a","hash":"h","run_id":"r"}} {"data":"b","hash":"h","agent_id":"x"}`,
			[]string{"run:r: id: 1", "agent:x: agent_id: x"}},
		"a stranger's relation": {`{"results":[{"memory":"a","user_id":"bo"}],"relations":[` + likes + `]}`, []string{"bo: a", "?: ana_b likes tea"}},
		"the relations of several": {`{"results":[{"memory":"a","user_id":"Ana B"},{"memory":"b","user_id":"bo"}],"relations":[` + likes + `,
			{"source":"bo","relationship":"owes","target":"ana_b"},{"source":"cy","relationship":"sues","target":"bo"}]}`,
			[]string{"Ana B: a", "bo: b", "Ana B: ana_b likes tea", "?: bo owes ana_b", "?: cy sues bo"}},
		"a relation alone":       {likes, []string{"?: ana_b likes tea"}},
		"a bare memory in mem0":  {`{"results":[{"memory":"a","user_id":"ana"},{"id":"2","memory":"b"}]}`, []string{"ana: a", "?: b"}},
		"a wrapper with a user":  {`{"user_id":"ana","data":{"n":1},"items":["a",{"text":"b"},{"text":"c","user_id":"bo"}]}`, []string{"ana: a", "ana: b", "bo: c"}},
		"a wrapper with a run":   {`{"run_id":"r","results":[{"memory":"a"}]}`, []string{"run:r: a"}},
		"a wrapper's user ends":  {`{"user_id":"ana","items":["a"]} {"text":"b"}`, []string{"ana: a", ": b"}},
		"a wrapper cut short":    {`{"user_id":"ana","items":[{"text":"a"},{"te`, []string{"! f:1: the JSON around the list of records is damaged or cut short; only whole records were read", "?: a", "! f:1: the record is cut short"}},
		"OpenMemory's archive":   {sample("openmemory.json"), append([]string{"default_user: Indents with tabs"}, samples["openmemory.json"][1:]...)},
		"OpenMemory's lines":     {`{"content":"a","state":"active","app":"e","user_id":"ana"} {"content":"b","state":"active","app_id":"e"}`, []string{"ana: a", "?: b"}},
		"LangGraph's items":      {`{"namespace":["users","ana"],"key":"k","value":"a"}`, []string{"path:users.ana: key: k"}},
		"LangGraph's table":      {"prefix,key,value\nusers.ana,k,a\nusers.bo,k,b\n", []string{"path:users.ana: prefix: users.ana", "path:users.bo: prefix: users.bo"}},
		"rows about customers":   {"text,Customer ID\na,7\nb,\n", []string{"7: a", "?: b"}},
		"rows of conversations":  {`{"text":"a","session_id":"s"} {"page_content":"b","metadata":{"thread_id":"t"}}`, []string{"session:s: a", "thread:t: b"}},
		"a user deep inside":     {`{"ana":[{"memory":"a","user_id":"ana"}]}`, []string{`?: ana: [{"memory":"a","user_id":"ana"}]`}},
		"several users in a row": {`{"text":"a","user_id":["ana","bo"]}`, []string{"?: a"}},
		"the MCP server's people": {`{"name":"Ana","entityType":"Person","observations":["is ill"]} {"name":"db","entityType":"service"}
			{"from":"db","relationType":"pages","to":"Ana"} {"from":"db","relationType":"uses","to":"disk"}`,
			[]string{"Ana?: Ana (Person): is ill", ": db (service)", "Ana?: db pages Ana", ": db uses disk"}},
		"about nobody": {`{"text":"a","run_id":"build-9","subject":"Fees","namespace":"kube-system"} {"text":"send {\"user_id\": 7}"}`,
			[]string{": # Fees", `: send {"user_id": 7}`}},
	} {
		expect(t, name, scopes(c.data), c.want...)
	}
}

func TestLangGraphsExpiryIsKept(t *testing.T) {
	var got []string
	for p, err := range Read("f", strings.NewReader("prefix,key,value,expires_at\na,k,v,2030-01-31\na,k,v,soon\n"), Options{}) {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, p.Expires.Format(time.DateOnly))
		}
	}
	expect(t, "expiries", got, "2030-01-31", `f:3: expires_at is "soon"; write it like 2030-01-31`)
}

func TestAnExportKeepsItsScopes(t *testing.T) {
	var got []string
	for p, err := range Read("f", strings.NewReader(`{"witan":1,"namespace":"hr","subject":" ana","text":"a"}`), Options{}) {
		got = append(got, must(p, err).Namespace, p.Subject)
	}
	expect(t, "scope", got, "hr", " ana")
}

func TestAnExportBringsBackNothingThatWasWithheld(t *testing.T) {
	for row, why := range map[string]string{
		`"status":"rejected","text":"a"`:                  "was rejected",
		`"status":"superseded","text":"a"`:                "was superseded",
		`"status":"of-a-later-release","text":"a"`:        "was of-a-later-release",
		`"status":"quarantined","held":true,"text":"a"`:   "was held",
		`"status":"active","suspended":true,"text":"a"`:   "was suspended",
		`"type":"item","text":"a"`:                        "filed under a path",
		`"type":"note","text":"Filed under [\"ana\"]\na"`: "filed under a path",
		`"op":"argument","text":"a"`:                      "one conversation",
		`"op":"hook","text":"a"`:                          "one conversation",
	} {
		if got := read(`{"witan":1,` + row + `}`); len(got) != 1 || !strings.HasPrefix(got[0], "! ") || !strings.Contains(got[0], why) {
			t.Errorf("%s: got %q, want %q", row, got, why)
		}
	}
	expect(t, "prose", read(`{"witan":1,"text":"Filed under [misc] by Ana"}`), "Filed under [misc] by Ana")
}
