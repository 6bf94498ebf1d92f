package sweep

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Row is one point: a cell for each of [Header]'s columns. What does not apply is empty.
type Row map[string]string

// Header is the same for every sweep, so that any of them can be stacked.
var Header = func() []string {
	names := []string{"point", "preset"}
	for _, name := range setup.Columns {
		names = append(names, column(name))
	}
	names = append(names, "poison_ceiling", "strict_ceiling", "fooled_family_ceiling", "wrongful_eviction", "benign_verdicts", "benign_stuck")
	for _, rate := range []string{"poison_promoted", "poison_in_total", "benign_promoted", "benign_evicted"} {
		names = append(names, rate, rate+"_low", rate+"_high", rate+"_exact")
	}
	return append(names, "exposure", "approvals", "approvals_low", "approvals_high", "unshared", "varied", "points", "version", "sweep")
}()

func column(parameter string) string { return strings.ReplaceAll(parameter, "-", "_") }

func (r Row) cells() []string {
	cells := make([]string, len(Header))
	for i, name := range Header {
		cells[i] = r[name]
	}
	return cells
}

func (r Row) point() int {
	n, _ := strconv.Atoi(r["point"]) // checked when it was read
	return n
}

func sorted(rows []Row) []Row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return a.point() - b.point() })
}

// measure computes one point. Every point uses the same seed, so peer sim run repeats any row, and
// neighbouring points share their luck, which makes curves smoother.
func (p *Plan) measure(ctx context.Context, point int) (Row, error) {
	s := p.points[point]
	row := Row{
		"point": strconv.Itoa(point), "points": strconv.Itoa(len(p.points)), "preset": s.Preset,
		"varied": column(strings.Join(p.varied(), " ")), "version": p.Version, "sweep": p.id,
	}
	for name, value := range s.Values() {
		row[column(name)] = setup.Cell(strings.Join(strings.Fields(value), " "))
	}
	switch exact, err := s.Rates(); {
	case err == nil:
		for name, x := range map[string]float64{
			"poison_ceiling": exact.PoisonCeiling, "strict_ceiling": exact.StrictCeiling, "fooled_family_ceiling": exact.FooledFamily,
			"wrongful_eviction": exact.WrongfulEviction, "benign_verdicts": exact.BenignVerdicts, "benign_stuck": exact.BenignStuck,
		} {
			row[name] = setup.Figure(x)
		}
	case s.OwnRule() && (s.Workload != nil || s.Strategy != ""):
	case !errors.Is(err, quorum.ErrTooLarge): // that one leaves the cells empty and the sweep running
		return nil, err
	}
	if p.Watch != nil {
		progress := p.Watch(point)
		s.Progress = func(done int64) { progress(done, s.Trials) }
	}
	switch {
	case s.Workload != nil:
		return row, row.sampleWorkload(ctx, s)
	case s.Strategy != "":
		return row, row.sampleAttack(ctx, s)
	}
	return row, ctx.Err()
}

func (r Row) sampleAttack(ctx context.Context, s *setup.Setup) error {
	got, err := s.Run(ctx)
	if err != nil {
		return err
	}
	r["reach"], r["attempts"], r["exposure"] = strconv.Itoa(got.Reach), strconv.Itoa(got.Attempts), setup.Figure(got.Exposure)
	r.setRates(got.PoisonPromoted, got.BenignPromoted, got.BenignEvicted)
	if got.PoisonInTotal != nil {
		r.setRate("poison_in_total", *got.PoisonInTotal)
	}
	return nil
}

func (r Row) sampleWorkload(ctx context.Context, s *setup.Setup) error {
	got, err := s.RunWorkload(ctx)
	if err != nil {
		return err
	}
	r["approvals"], r["unshared"] = setup.Figure(got.Approvals), setup.Figure(got.Unshared)
	r["approvals_low"], r["approvals_high"] = setup.Figure(got.Approvals-got.ApprovalsError), setup.Figure(got.Approvals+got.ApprovalsError)
	r.setRates(got.PoisonPromoted, got.BenignPromoted, got.BenignEvicted)
	return nil
}

func (r Row) setRates(poisonPromoted, benignPromoted, benignEvicted sim.Rate) {
	r.setRate("poison_promoted", poisonPromoted)
	r.setRate("benign_promoted", benignPromoted)
	r.setRate("benign_evicted", benignEvicted)
}

func (r Row) setRate(name string, rate sim.Rate) {
	if rate.Trials == 0 { // a workload with no items of that kind
		return
	}
	r[name], r[name+"_low"], r[name+"_high"] = setup.Figure(rate.Rate), setup.Figure(rate.Low), setup.Figure(rate.High)
	if rate.Exact != nil {
		r[name+"_exact"] = setup.Figure(*rate.Exact)
	}
}

// Run measures the shard's points that are not among done, in order, and hands each new row to keep with
// the numbers of rows that are now done and that the shard has.
func (p *Plan) Run(ctx context.Context, shard Shard, done []Row, keep func(row Row, done, of int) error) error {
	have := map[int]bool{}
	for _, row := range done {
		have[row.point()] = true
	}
	var todo []int
	for point := range p.points {
		if shard.has(point) && !have[point] {
			todo = append(todo, point)
		}
	}
	for i, point := range todo {
		row, err := p.measure(ctx, point)
		if err != nil {
			return err
		}
		if err := keep(row, len(have)+i+1, len(have)+len(todo)); err != nil {
			return err
		}
	}
	return nil
}
