package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

var models = quorum.Population{Families: []quorum.Family{{Catch: 0.6, FalseReject: 0.13}}}

func ExampleRun() {
	team, _ := quorum.Preset("team")
	experiment := sim.Experiment{Params: team, Population: models, Strategy: "stop-on-reject"}
	r, err := sim.Run(context.Background(), experiment, sim.Sampling{Trials: 100_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("promoted %v, exactly %.3g\n", r.PoisonPromoted, *r.PoisonPromoted.Exact)
	// Output: promoted 0.161 (0.158 to 0.163), exactly 0.16
}

// threeStrikes confirms a claim at ten accepts, unless three objections come first.
type threeStrikes struct{}

func (threeStrikes) Step(s quorum.State, k quorum.Kind) quorum.State {
	if k == quorum.Accept {
		s.Score++
	} else if k.Objects() {
		s.Against++
	}
	if s.Against >= 3 {
		s.Status = quorum.Evicted
	} else if s.Score >= 10 {
		s.Status = quorum.Confirmed
	}
	return s
}

// A new rule is one step function. It gets exact rates as well as sampled ones.
func Example_rule() {
	r, err := sim.Solve(context.Background(), sim.Experiment{
		Rule:       threeStrikes{},
		Params:     quorum.Params{Quorum: 10, Hostile: 2},
		Population: models,
		Strategy:   "target-and-stop",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("poison promoted %.4f, benign evicted %.4f\n", *r.PoisonPromoted.Exact, *r.BenignEvicted.Exact)
	// Output: poison promoted 0.0123, benign evicted 0.1977
}

// cautious keeps its votes until they decide the matter, and gives up at the second reject.
type cautious struct{ quorum int }

func (c cautious) Move(v sim.View) sim.Move {
	switch {
	case v.State.Status == quorum.Confirmed, v.Rejects == 2:
		return sim.Move{Do: sim.Stop}
	case int(v.State.Score)+v.Votes >= c.quorum:
		return sim.Move{Do: sim.Accept}
	}
	return sim.Move{Do: sim.Look}
}

// A new attacker is one function from what it sees to what it does.
func Example_attacker() {
	team, _ := quorum.Preset("team")
	experiment := sim.Experiment{Params: team, Population: models, Attacker: cautious{team.Quorum}}
	r, err := sim.Run(context.Background(), experiment, sim.Sampling{Trials: 100_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("promoted %v, exactly %.4f, for %.1f looks\n", r.PoisonPromoted, *r.PoisonPromoted.Exact, r.Exposure)
	// Output: promoted 0.236 (0.234 to 0.239), exactly 0.2368, for 2.7 looks
}
