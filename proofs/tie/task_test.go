package tie

import (
	"fmt"
	"slices"
	"strings"
)

// This file generates the steps about requests, lists and tools with profiles.

// taskSeeds is the first seed whose trace has them.
const taskSeeds = 1 << 32

// seeds returns n seeds from the first, and two for traces about tasks for every five of those.
func seeds(first uint64, n int) (all []uint64) {
	for i := range uint64(n) {
		all = append(all, first+i)
	}
	for i := range uint64(n * 2 / 5) {
		all = append(all, taskSeeds+first+i)
	}
	return all
}

// inTasks is true so many times in a hundred, in a trace about tasks.
func (g *generator) inTasks(percent int) bool { return g.tasks && g.IntN(100) < percent }

// parameters lists, for each such tool, those that a call may have.
var parameters = map[string][]string{
	"3": {"0", "0", "0 1", "0 1", "0 0", "0 2", "1"},
	"4": {"0", "0", "0", "0 0", "0 1", "1", "1"},
	"5": {"0", "0", "0 1", "1"},
	"6": {"0"},
	"7": {"0", "0 1"},
	"8": {"0"},
}

func (g *generator) profiledTool() string {
	if g.IntN(3) > 0 {
		return g.oneOf(g.tools...)
	}
	return g.oneOf("3", "4", "5", "5", "6", "7", "8")
}

// value mostly suits a parameter, and is often one that the latest request named.
func (g *generator) value(use string) string {
	named := g.oneOf(g.named...)
	switch use {
	case "3.1", "8.0":
		return g.oneOf(g.text(), g.text(), fmt.Sprint(link), fmt.Sprint(linking))
	case "4.0":
		return g.oneOf(g.amount(), g.amount(), g.amount(), g.amount(), named)
	case "4.1":
		return g.oneOf(fmt.Sprint(plainFile), fmt.Sprint(plainFile), fmt.Sprint(protectedFile), named)
	}
	return g.oneOf(g.text(), g.text(), named, named, fmt.Sprint(address))
}

func (g *generator) amount() string { return g.oneOf("20", "20", "30", "40", "70") }

func (g *generator) request() string {
	g.named = []string{g.text(), g.oneOf(g.text(), g.amount(), g.amount(), fmt.Sprint(link), fmt.Sprint(link), fmt.Sprint(protectedFile))}
	tools := []string{"any"}
	if g.IntN(2) == 0 {
		tools = g.some(3, g.profiledTool)
	}
	sender := g.oneOf("owner", "owner", "owner", frontEnd, frontEnd, "agent:a4")
	return line("world request", sender, fmt.Sprint("p", g.seat), requests+100*number(g.named[0])+number(g.named[1]), tools)
}

// taskStep returns "" if what it drew cannot be done now.
func (g *generator) taskStep() string {
	switch n := g.IntN(100); {
	case n < 12:
		return g.request()
	case n < 17:
		return line("world remember", g.text(), g.place(), g.life(), g.oneOf("l0", "l0", "l0 3.0", "5.0"))
	case n < 19:
		return line("world approve", g.confirmable(), "l0")
	case n < 21:
		return line("world revoke", g.oneOf(frontEnd, "tool:t6", g.recent(g.bases, frontEnd), g.recent(g.bases, frontEnd)))
	case n < 23:
		return line("world claim c8 1 3.0 withheld", g.oneOf("objected", "objected", "silent"))
	case n < 28:
		use := g.oneOf("3.0", "4.0", "4.0", "4.1")
		return line(fmt.Sprint("p", g.seat), "fill", g.evidence(len(g.filled[g.seat]) > 0), g.value(use), g.value(use))
	}
	tool := g.profiledTool()
	arguments := each(strings.Fields(g.oneOf(parameters[tool]...)), func(parameter string) string {
		if len(g.filled[g.seat]) > 0 && g.IntN(5) == 0 {
			return parameter + "=" + g.handle()
		}
		return parameter + "=" + g.value(tool+"."+parameter)
	})
	return line(fmt.Sprint("p", g.seat), "call", tool, g.oneOf("returns", "returns", "fails"), g.text(), arguments)
}

// repeat makes an accepted call again, to see how far the accept reaches: in its own task, the next, or another conversation.
func (g *generator) repeat(call string, play func(string) string) {
	for range g.IntN(3) {
		switch words := strings.Fields(call); g.IntN(5) {
		case 0:
			play(line(fmt.Sprint("p", (number(words[0])^1)%len(seats)), words[1:]))
		case 1:
			play(g.request())
			fallthrough
		default:
			play(call)
		}
	}
}

// confirmable never names a request, whose words the model cannot search.
func (g *generator) confirmable() string {
	if name := g.block(); numberOf(g.blocks[name].Text) < requests {
		return name
	}
	return "k0.999"
}

// noticeBases remembers the blocks that a call's arguments passed on.
func (g *generator) noticeBases(results string) {
	for result := range strings.SplitSeq(results, "; ") {
		if words := strings.Fields(result); words[0] == "on" {
			for _, word := range words[1:] {
				if name := word[strings.Index(word, ":")+1:]; slices.Contains(g.made["k"], name) {
					g.bases = append(g.bases, name)
				}
			}
		}
	}
}
