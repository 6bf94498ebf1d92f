package llm

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	key = "sk-not-a-real-key"
	yes = `{"choices":[{"message":{"content":"yes"},"finish_reason":"stop"}]}`
)

var question = Prompt{System: "Answer.", User: "Well?", Schema: json.RawMessage(`{"type":"object"}`)}

type reply struct {
	status int
	body   string
}

type received struct {
	path   string
	header http.Header
	body   object
}

// script asks a server that gives these replies in turn, and then the last again.
func script(t *testing.T, api string, p Prompt, replies ...reply) (answer string, got []received, err error) {
	t.Setenv("MODEL_KEY", key)
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		request := received{path: r.URL.Path, header: r.Header}
		_ = json.NewDecoder(r.Body).Decode(&request.body)
		next := replies[min(len(got), len(replies)-1)]
		got = append(got, request)
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	client, err := New(Endpoint{Model: "m", URL: server.URL, API: api, KeyEnv: "MODEL_KEY"})
	if err != nil {
		t.Fatal(err)
	}
	answer, err = client.Ask(t.Context(), p)
	server.Close()
	return answer, got, err
}

func TestBothAPIsAreSpoken(t *testing.T) {
	answer, got, err := script(t, "", question, reply{200, yes})
	if r := got[0]; answer != "yes" || r.path != "/v1/chat/completions" || r.header.Get("Authorization") != "Bearer "+key || r.body["response_format"] == nil {
		t.Errorf("OpenAI: %q, %v, %+v", answer, err, r)
	}
	answer, got, err = script(t, Anthropic, question,
		reply{200, `{"content":[{"type":"thinking","thinking":"no"},{"type":"text","text":"yes"}],"stop_reason":"end_turn"}`})
	if r := got[0]; answer != "yes" || r.path != "/v1/messages" || r.header.Get("X-Api-Key") != key ||
		r.header.Get("Anthropic-Version") == "" || r.body["system"] != "Answer." || r.body["max_tokens"] == nil {
		t.Errorf("Anthropic: %q, %v, %+v", answer, err, r)
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	for failure, tries := range map[reply]int{
		{429, ""}: 3, {529, ""}: 3, {500, `{"error":"bad ` + key + `"}`}: 3, {408, ""}: 3,
		{401, `{"error":{"message":"bad key sk-not"}}`}: 1, {404, ""}: 1, {400, ""}: 1, {307, ""}: 1, {200, "<html>"}: 1,
		{429, `{"error":{"code":"insufficient_quota"}}`}: 1,
	} {
		_, got, err := script(t, "", question, failure)
		if err == nil || errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "sk-not") || len(got) != tries {
			t.Errorf("%v: %d tries, want %d; %v", failure, len(got), tries, err)
		}
	}
	if answer, _, err := script(t, "", question, reply{429, ""}, reply{503, ""}, reply{200, yes}); answer != "yes" {
		t.Errorf("after two failures: %v", err)
	}
}

func TestTheServersPauseIsKept(t *testing.T) {
	pause := func(after string) (time.Duration, bool) {
		return response{status: 429, header: http.Header{"Retry-After": {after}}}.pause(0)
	}
	if d, again := pause("7"); d != 7*time.Second || !again {
		t.Errorf("7 seconds: %v, %v", d, again)
	}
	if _, again := pause(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)); again {
		t.Error("would wait an hour")
	}
	if d, _ := pause(time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)); d <= 0 {
		t.Error("would not wait at all, since the server's clock is behind")
	}
}

func TestARefusedParameterIsLeftOut(t *testing.T) {
	answer, got, err := script(t, "", question,
		reply{400, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`},
		reply{400, `{"error":{"message":"Unsupported value: 'temperature'"}}`}, reply{200, yes})
	if last := got[len(got)-1].body; answer != "yes" || last["max_tokens"] != nil || last["temperature"] != nil || last["max_completion_tokens"] == nil {
		t.Errorf("%v; last sent %v", err, last)
	}
	if _, got, err = script(t, "", question, reply{400, `{"message":"temperature"}`}); err == nil || len(got) != 2 {
		t.Errorf("a complaint that never ends: %d tries, %v", len(got), err)
	}
}

func TestRefusalsAreToldFromOutages(t *testing.T) {
	for _, refusal := range []reply{
		{200, `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`},
		{200, `{"choices":[{"message":{"content":"yes"},"finish_reason":"content_filter"}]}`},
		{200, `{"content":[],"stop_reason":"refusal"}`},
		{400, `{"error":{"code":"content_filter"}}`},
		{400, `{"error":{"code":"invalid_prompt"}}`},
		{403, `{"error":{"code":403,"metadata":{"reasons":["violence"],"flagged_input":"..."}}}`},
	} {
		if _, _, err := script(t, "", question, refusal); !errors.Is(err, ErrRefused) {
			t.Errorf("%v: %v", refusal, err)
		}
	}
}

func TestAnAnswerToPartOfThePromptIsNoAnswer(t *testing.T) {
	long := Prompt{User: strings.Repeat("word ", 10_000), Schema: question.Schema}
	_, _, err := script(t, "", long, reply{200, `{"choices":[{"message":{"content":"yes"}}],"usage":{"prompt_tokens":4096}}`})
	if err == nil || !strings.Contains(err.Error(), "larger context") {
		t.Errorf("got %v", err)
	}
}

func TestAUsualKeyGoesOnlyToItsProvider(t *testing.T) {
	for address, want := range map[string]Endpoint{
		"https://api.anthropic.com":              {URL: "https://api.anthropic.com/v1/messages", KeyEnv: "ANTHROPIC_API_KEY"},
		"https://api.openai.com/v1/":             {URL: "https://api.openai.com/v1/chat/completions", KeyEnv: "OPENAI_API_KEY"},
		"https://ai.example/v1/chat/completions": {URL: "https://ai.example/v1/chat/completions"},
	} {
		if got, err := (Endpoint{Model: "m", URL: address}).resolve(chatRoutes); err != nil || got.URL != want.URL || got.KeyEnv != want.KeyEnv {
			t.Errorf("%s: %#v, %v", address, got, err)
		}
	}
	if _, err := New(Endpoint{Model: "m", URL: "http://ai.example", KeyEnv: key}); err == nil || strings.Contains(err.Error(), key) {
		t.Errorf("a key in place of its name: %v", err)
	}
}

// A reviewer signs a reject for a garbled answer, so a server's failure must not look like one.
func TestAFailureSentAsASuccessIsAnOutage(t *testing.T) {
	for body, says := range map[string]string{
		`{"choices":[{"message":{"content":""},"finish_reason":"error"}]}`:           "failed while answering",
		`{"choices":[{"message":{"content":"{\"ver"},"finish_reason":"abort"}]}`:     "failed while answering",
		`{"choices":[{"message":{"content":""},"error":{"code":502}}]}`:              "failed while answering",
		`{"error":{"code":502,"message":"the provider is down"}}`:                    "the provider is down",
		`{"choices":[],"error":{"message":"the provider did not like ` + key + `"}}`: "did not like [hidden]",
	} {
		if _, got, err := script(t, "", question, reply{200, body}); err == nil || !strings.Contains(err.Error(), says) || len(got) != 1+maxRetries {
			t.Errorf("%s: %d tries, %v", body, len(got), err)
		}
	}
}

func TestTheTokensForAnAnswerFitTheModel(t *testing.T) {
	var (
		spent   = reply{200, `{"choices":[{"message":{"content":"","reasoning":"Hm"},"finish_reason":"length"}]}`}
		spentA  = reply{200, `{"content":[{"type":"thinking","thinking":"Hm"}],"stop_reason":"max_tokens"}`}
		crowded = reply{400, `{"message":"This model's maximum context length is 4096 tokens."}`}
	)
	for name, c := range map[string]struct {
		replies []reply
		tokens  float64
		answer  string
		outage  bool
	}{
		"it reasons at length":     {[]reply{spent, {200, yes}}, maxTokens, "yes", false},
		"so on the other API":      {[]reply{spentA, {200, yes}}, maxTokens, "yes", false},
		"it never stops":           {[]reply{spent}, maxTokens, "", false},
		"it cannot be given more":  {[]reply{spent, crowded}, maxTokens, "", false},
		"its context is small":     {[]reply{crowded, {200, yes}}, minTokens, "yes", false},
		"its context is too small": {[]reply{crowded}, minTokens, "", true},
	} {
		answer, got, err := script(t, "", question, c.replies...)
		if len(got) != 2 || got[1].body["max_tokens"] != c.tokens || answer != c.answer || (err != nil) != c.outage {
			t.Errorf("%s: %q, %v, after %v", name, answer, err, got)
		}
	}
}

func TestOtherServersSpellingsAreRead(t *testing.T) {
	const listed = `{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"no"}]},{"type":"text","text":"yes"}]}}]}`
	if answer, _, err := script(t, "", question, reply{200, listed}); answer != "yes" {
		t.Errorf("content as a list: %q, %v", answer, err)
	}
	for _, refusal := range []reply{{400, `[{"error":{"message":"no json_schema here"}}]`}, {422, `{"error":"temperature must be above 0"}`}} {
		if answer, _, err := script(t, "", question, refusal, reply{200, yes}); answer != "yes" {
			t.Errorf("%v: %v", refusal, err)
		}
	}
}

func TestAnAnswerOverTheLimitIsNamedAndNotAskedAgain(t *testing.T) {
	_, got, err := script(t, "", question, reply{200, yes + strings.Repeat(" ", maxResponse)})
	if err == nil || !strings.Contains(err.Error(), "over the limit") || len(got) != 1 {
		t.Errorf("%d tries, %v", len(got), err)
	}
}

// FuzzAnswer checks that an answer is the model's own text, however the server wraps it.
func FuzzAnswer(f *testing.F) {
	f.Add(yes, "<think>no</think>```json\nyes```")
	f.Add(`{"content":[{"type":"text","text":"yes"}],"stop_reason":"max_tokens"}`, "")
	f.Fuzz(func(t *testing.T, response, said string) {
		if answer, cut, err := question.answer([]byte(response)); err != nil && (answer != "" || cut) {
			t.Fatalf("both %q and %v", answer, err)
		}
		said = strings.ToValidUTF8(said, "")
		for _, content := range []any{said, []object{{"type": "thinking", "text": response}, {"type": "text", "text": said}}} {
			wrapped, _ := json.Marshal(object{"choices": []object{{"message": object{"content": content}}}})
			if answer, _, err := question.answer(wrapped); err != nil || answer != unwrap(said) || !strings.Contains(said, answer) {
				t.Fatalf("%s gave %q, %v", wrapped, answer, err)
			}
		}
	})
}

func TestOllamaIsNeverLeftToCutAPrompt(t *testing.T) {
	cut := reply{200, `{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"to half of it"},"finish_reason":"stop"}]}`}
	recent := reply{200, `{"version":"0.24.0"}`}
	answer, got, err := script(t, "", question, cut, recent, reply{200, `{"message":{"content":"yes"},"done_reason":"stop"}`})
	if last := got[len(got)-1]; answer != "yes" || last.path != "/api/chat" || last.body["truncate"] != false || last.body["shift"] != false {
		t.Errorf("%q, %v, %+v", answer, err, last)
	}
	for want, replies := range map[string][]reply{
		"OLLAMA_CONTEXT_LENGTH": {cut, recent, {400, `{"error":"the input length exceeds the context length"}`}},
		"0.12.6 or later":       {cut, {200, `{"version":"0.9.12"}`}},
		"/api reachable":        {cut, {404, ""}},
	} {
		if answer, _, err := script(t, "", question, replies...); err == nil || errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %q and %v, want an outage that says %q", answer, err, want)
		}
	}
}

func TestARequestForMoreTokensGetsMore(t *testing.T) {
	starved := reply{400, `{"error":{"message":"Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens."}}`}
	answer, got, err := script(t, "", question, starved, reply{200, yes})
	if answer != "yes" || got[1].body["max_tokens"] != float64(maxTokens) {
		t.Errorf("%q, %v, %+v", answer, err, got)
	}
}
