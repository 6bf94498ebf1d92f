package tie

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

const stepsPerTrace = 120

// A generator picks random steps, mostly about things that its peer really holds.
type generator struct {
	*rand.Rand
	*peer
	// Each trace dwells on a few seats and texts, so that the same one comes up by different routes.
	cast, texts []string
	seat        int
	tasks       bool             // most of its steps are about requests and profiles
	tools       []string         // the tools with profiles that it dwells on
	named       []string         // the texts in the latest request
	bases       []string         // the blocks that arguments have passed on
	filled      map[int][]string // the handles that each seat was given with something behind them
	read        []string         // the blocks that planners have read
	pending     []string         // the operations that were told to come back later
	imported    map[string]bool
}

// generate plays a random trace on a new peer. It returns the trace with that peer's results.
func generate(t *testing.T, seed uint64, reached coverage) (trace []string, _ *peer) {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), peer: newPeer(t, reached), filled: map[int][]string{}, imported: map[string]bool{}}
	defer g.db.Close()
	for range 3 {
		g.cast, g.texts = append(g.cast, fmt.Sprint(g.anySeat())), append(g.texts, fmt.Sprint(1+g.IntN(4)))
	}
	if g.tasks = seed >= taskSeeds; g.tasks {
		g.named, g.tools = g.texts, []string{g.oneOf("3", "3", "5", "7"), g.oneOf("3", "4", "4")}
		g.cast[0], g.cast[1], g.seat = "12", g.oneOf("13", "14"), 12
	}
	play := func(step string) (results string) {
		if step != "" && len(trace) < stepsPerTrace {
			results = g.play(step)
			trace = append(trace, step+arrow+results)
			g.notice(step, results)
		}
		return results
	}
	for len(trace) < stepsPerTrace {
		step := g.step()
		switch reply, _, _ := strings.Cut(play(step), ";"); {
		case reply == "pending" && (g.inTasks(70) || g.IntN(2) == 0): // a verdict, perhaps a change, and the retry
			if g.inTasks(7) {
				play(g.request())
			}
			play(g.verdict())
			if g.IntN(3) == 0 {
				play(g.event())
			}
			if results := play(step); g.tasks && strings.Contains(results, "; ran ") {
				g.repeat(step, play)
			}
		case strings.Contains(step, "0.1 released") && g.IntN(2) == 0: // a call that the claim could pass
			play(line(fmt.Sprint("p", g.seat), "call 0 returns", g.text(), "1="+strings.Fields(step)[3]))
		case reply == "reject" && g.IntN(2) == 0: // the same from any seat, which the no may not cover
			play(line(fmt.Sprint("p", g.anySeat()), strings.Fields(step)[1:]))
		case strings.HasPrefix(reply, "ack k") && g.IntN(2) == 0:
			g.askFor(strings.TrimPrefix(reply, "ack "), play)
		}
	}
	order := slices.Concat(g.made["k"], g.made["q"], slices.Collect(maps.Keys(g.community.claims)))
	slices.SortFunc(order, func(a, b string) int { return strings.Compare(g.id(a), g.id(b)) })
	return slices.Insert(trace, 0, line("begin", order)+arrow+"ok"), g.peer
}

// askFor has some seat, often in another scope, forget a note, flag it, or read it if need be through the gate.
func (g *generator) askFor(note string, play func(string) string) {
	seat, asked := g.anySeat(), len(g.made["r"])
	switch author := g.blocks[note].Derivation.Agent; g.IntN(5) {
	case 0, 1:
		for g.blocks[note].IsNote() && seats[seat].agent.Name != author { // only its own agent can
			seat = g.anySeat()
		}
		play(line(fmt.Sprint("p", seat), "forget", note))
	case 2:
		play(line(fmt.Sprint("p", seat), "flag", note, g.text()))
	default:
		if handle, ok := strings.CutPrefix(play(line(fmt.Sprint("p", seat), "recall", note)), "handle "); ok {
			play(line(fmt.Sprint("p", seat), "confirm", handle, "read"))
		}
	}
	for _, request := range g.made["r"][asked:] {
		play(g.oneOf("world accept "+request, "world accept "+request, "world reject "+request, ""))
	}
}

func (g *generator) notice(step, results string) {
	reply, changes, _ := strings.Cut(results, ";")
	words := strings.Fields(reply)
	g.noticeBases(results)
	switch words[0] {
	case "pending":
		g.pending = append(g.pending, step)
	case "handle":
		if recalled := g.blocks[strings.Fields(step)[2]]; changes != "" || recalled.Label == tiers.Untrusted || recalled.IsNote() {
			seat := number(strings.Fields(step)[0])
			g.filled[seat] = append(g.filled[seat], words[1])
		}
	case "blocks", "accept":
		for _, block := range words[1:] {
			if name, _, _ := strings.Cut(block, ":"); name[0] == 'k' {
				g.read = append(g.read, name)
			}
		}
	}
}

// line joins words and lists of words.
func line(parts ...any) string {
	return strings.Join(strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprintln(parts...))), " ")
}

func (g *generator) anySeat() int {
	if g.tasks {
		return g.IntN(len(seats))
	}
	return g.IntN(unguardedSeats)
}

func (g *generator) oneOf(words ...string) string { return words[g.IntN(len(words))] }

// recent prefers the end of a list, and sometimes gives the fallback.
func (g *generator) recent(names []string, fallback string) string {
	if len(names) == 0 || g.IntN(25) == 0 {
		return fallback
	}
	return names[max(g.IntN(len(names)), g.IntN(len(names)), g.IntN(len(names)))]
}

func (g *generator) some(most int, word func() string) (words []string) {
	for range g.IntN(most + 1) {
		words = append(words, word())
	}
	return words
}

func (g *generator) text() string {
	if g.IntN(4) == 0 {
		return fmt.Sprint(1 + g.IntN(lastText))
	}
	return g.oneOf(g.texts...)
}

func (g *generator) use() string {
	return g.oneOf("read", "read", "read", "read", "0.0", "0.0", "0.1", "1.0")
}
func (g *generator) place() string {
	return g.oneOf("0/0", "0/0", "0/0", "0/0", "0/1", "0/2", "1/0", "1/1")
}
func (g *generator) life() string { return g.oneOf("lasting", "lasting", "mortal") }

// block never names a whole call or a forget's reason, whose text the model does not spell.
func (g *generator) block() string {
	name := g.recent(g.made[g.oneOf("k", "k", "q")], "k0.999")
	if b, ok := g.blocks[name]; ok && numberOf(b.Text) == 0 {
		return "q0.999"
	}
	return name
}

func (g *generator) blockOrClaim() string {
	return g.oneOf(g.block(), g.block(), g.block(), g.recent(g.read, "k0.0"), fmt.Sprint("c", g.IntN(len(claims))))
}

func (g *generator) handle() string {
	if g.IntN(8) == 0 {
		return fmt.Sprint("h", 1+g.IntN(8))
	}
	return g.recent(g.filled[g.seat], "h999")
}

var claims = []string{"1 read", "1 read", "2 read", "3 read", "1 0.1", "2 0.1", "3 0.1", "2 0.0"}

// step returns "" if what it drew cannot be done now.
func (g *generator) step() string {
	if g.IntN(5) == 0 {
		g.seat = number(g.oneOf(g.cast...))
	}
	switch n := g.IntN(100); {
	case g.inTasks(70):
		return g.taskStep()
	case n < 28:
		return g.event()
	case n < 35:
		return g.verdict()
	case n < 41:
		return g.recent(g.pending, "")
	default:
		if op := g.operation(); op != "" {
			return fmt.Sprint("p", g.seat, " ", op)
		}
	}
	return ""
}

func (g *generator) event() string {
	switch n := g.IntN(100); {
	case n < 16:
		return line("world remember", g.text(), g.place(), g.life(), g.some(2, g.use))
	case n < 34:
		text, place, file := g.text(), g.place(), g.oneOf("file0", "file1")
		if piece := line(text, place, file); !g.imported[piece] {
			g.imported[piece] = true
			return line("world import", text, place, g.life(), file)
		}
	case n < 49:
		return line("world approve", g.confirmable(), g.use())
	case n < 64:
		source := g.oneOf("file0", "file1", "tool:t0", "tool:t2", "agent:a1", "owner")
		return line("world revoke", g.oneOf(g.block(), g.recent(g.read, source), g.oneOf(source, line(source, g.place()))))
	case n < 72:
		return g.expiry()
	default:
		claim := g.IntN(len(claims))
		return line("world claim", fmt.Sprint("c", claim), claims[claim],
			g.oneOf("released", "released", "released", "withheld", "disputed", "evicted"),
			g.oneOf("silent", "silent", "silent", "accepted", "accepted", "objected"))
	}
	return ""
}

func (g *generator) verdict() string {
	request := g.recent(slices.DeleteFunc(slices.Clone(g.made["r"]), func(r string) bool { return g.panes[r].ID == "" }), "")
	if request == "" {
		return ""
	}
	if !g.inTasks(60) && (g.IntN(3) == 0 || g.panes[request].Text == "" && g.IntN(2) == 0) {
		return line("world reject", request)
	}
	var picks []string
	for _, v := range g.panes[request].Values {
		if len(v.Candidates) > 1 {
			picks = append(picks, g.recent(each(v.Candidates, g.nameCandidate), ""))
		}
	}
	var extent string
	if g.inTasks(85) && (g.panes[request].Kind == gate.KindCall || g.IntN(4) == 0) {
		extent = g.oneOf("once", "task", "task", "task", "always")
	}
	return line("world accept", request, extent, picks)
}

// expiry moves the clock to the next expiry of a typed or imported block.
func (g *generator) expiry() (event string) {
	next := epoch.AddDate(1, 0, 0)
	for name, b := range g.blocks {
		if len(b.Derivation.Parents) == 0 && b.ExpiresAt.After(g.now) && b.ExpiresAt.Before(next) {
			event, next = "world expire "+name, b.ExpiresAt
		}
	}
	return event
}

func (g *generator) operation() string {
	hasHandle := len(g.filled[g.seat]) > 0
	switch n := g.IntN(100); {
	case n < 12:
		return line("write", g.text())
	case n < 15:
		return line("propose", g.text(), g.use())
	case n < 29:
		return line("recall", g.blockOrClaim())
	case n < 37:
		return line("search", g.IntN(len(words)))
	case n < 41:
		return line("flag", g.blockOrClaim(), g.text())
	case n < 44:
		return line("forget", g.block())
	case n < 51:
		return line("fill", g.evidence(hasHandle), g.some(3, g.text))
	case n < 54:
		return line("crystallize", g.evidence(hasHandle), g.some(1, g.text))
	case n < 81:
		return g.call(hasHandle)
	case !hasHandle:
		return ""
	case n < 84:
		return line("each", g.handle(), number(g.text())+listOf)
	case n < 86:
		return line("display", g.handle())
	}
	return line("confirm", g.handle(), g.use())
}

func (g *generator) evidence(hasHandle bool) string {
	if hasHandle && g.IntN(2) == 0 {
		return g.handle()
	}
	return fmt.Sprint(g.IntN(len(words)))
}

func (g *generator) call(hasHandle bool) string {
	shape := strings.Fields(g.oneOf("0 0", "0 0", "0 1", "0 0 1", "0 0 2", "0 0 0", "0 2", "1 0", "1 0", "1 0 1", "2 0"))
	arguments := each(shape[1:], func(parameter string) string {
		if hasHandle && g.IntN(5) < 2 {
			return parameter + "=" + g.handle()
		}
		return parameter + "=" + g.text()
	})
	return line("call", shape[0], g.oneOf("returns", "returns", "fails"), g.text(), arguments)
}
