package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/text/visible"
)

func (r Row) number(name string) (float64, bool) {
	x, err := strconv.ParseFloat(r[name], 64)
	return x, err == nil
}

// Plot draws both risks, or a workload's effort, against the first varied parameter that is a number, with a
// curve for each setting of the others. It needs only the rows, so merged shards give the same picture as one run.
func Plot(rows []Row) chart.Chart {
	rows = sorted(rows)
	varied := strings.Fields(rows[0]["varied"])
	numeric := func(name string) bool {
		return !slices.ContainsFunc(rows, func(r Row) bool { _, ok := r.number(name); return !ok })
	}
	c := chart.Chart{Y: chart.Axis{Label: "chance per claim", Log: true}, Parameters: constants(rows), Version: rows[0]["version"]}
	what, series := "Both risks", risks
	if rows[0]["approvals"] != "" {
		what, series, c.Y = "Effort", effort, chart.Axis{Label: "reviews per member"}
	} else if rows[0]["strategy"] != "" {
		c.Parameters += "; whiskers are 95% intervals, and a hollow point had no event and stands at its upper bound"
	}
	if len(varied) == 0 {
		varied = []string{"point"}
	}
	along := varied[max(0, slices.IndexFunc(varied, numeric))]
	c.Title, c.X.Label = what+" by "+strings.Join(varied, " and "), along

	var labels []string
	curves := map[string][]Row{}
	for _, row := range rows {
		var others []string
		for _, name := range varied {
			if name != along {
				others = append(others, name+" "+visible.Line(cmp.Or(row[name], "none"), 32)+": ")
			}
		}
		label := strings.Replace(strings.Join(others, ""), ": ", ", ", len(others)-1)
		if curves[label] = append(curves[label], row); len(curves[label]) == 1 {
			labels = append(labels, label)
		}
	}
	if len(labels) > maxCurves {
		c.Title += fmt.Sprintf(" (the first %d of %d curves)", maxCurves, len(labels))
		labels = labels[:maxCurves]
	}
	named := !numeric(along)
	position := func(r Row) float64 {
		if !named {
			x, _ := r.number(along)
			return x
		}
		name := visible.Line(cmp.Or(r[along], "none"), 40)
		if !slices.Contains(c.X.Names, name) {
			c.X.Names = append(c.X.Names, name)
		}
		return float64(slices.Index(c.X.Names, name))
	}
	for i, label := range labels {
		for j, s := range series(curves[label], position) {
			s.Name = label + s.Name
			if len(labels) > 1 {
				s.Colour = i
			} else if named || len(s.Points) == 1 { // nothing lies between names
				s.Style, s.Colour = chart.Dots, j
			}
			c.Series = append(c.Series, s)
		}
	}
	if named {
		turn(&c)
	} else {
		c.X.Log = spansDecades(rows, along)
	}
	return c
}

// risks returns one curve's exact and sampled risks. Of the two sampled ones, it gives that which the
// strategy attacks.
func risks(rows []Row, position func(Row) float64) []chart.Series {
	all := []chart.Series{
		{Name: "poison ceiling", Style: chart.Line},
		{Name: "wrongful eviction", Style: chart.Dashed, Colour: 1},
		{Name: "poison promoted, sampled", Style: chart.Dots},
		{Name: "benign evicted, sampled", Style: chart.Dots, Colour: 1},
	}
	for _, row := range rows {
		x := position(row)
		for i, name := range []string{"poison_ceiling", "wrongful_eviction"} {
			if y, ok := row.number(name); ok {
				all[i].Points = append(all[i].Points, chart.Point{X: x, Y: y})
			}
		}
		name, s := "poison_promoted", &all[2]
		if row["strategy"] == "smear" || row["smears"] != "" {
			name, s = "benign_evicted", &all[3]
		}
		low, _ := row.number(name + "_low")
		high, _ := row.number(name + "_high")
		if y, ok := row.number(name); ok && y == 0 {
			s.Points = append(s.Points, chart.Point{X: x, Y: high, Bound: true})
		} else if ok {
			s.Points = append(s.Points, chart.Point{X: x, Y: y, Low: low, High: high})
		}
	}
	return inOrder(all)
}

// effort returns one curve's reviews per member, with and without a community.
func effort(rows []Row, position func(Row) float64) []chart.Series {
	all := []chart.Series{{Name: "in a community", Style: chart.Joined}, {Name: "no sharing", Style: chart.Dashed, Colour: 1}}
	for _, row := range rows {
		value := func(name string) float64 { y, _ := row.number(name); return y }
		x := position(row)
		all[0].Points = append(all[0].Points, chart.Point{X: x, Y: value("approvals"), Low: value("approvals_low"), High: value("approvals_high")})
		all[1].Points = append(all[1].Points, chart.Point{X: x, Y: value("unshared")})
	}
	return inOrder(all)
}

// inOrder sorts each series along its axis, and drops the empty ones.
func inOrder(all []chart.Series) []chart.Series {
	for _, s := range all {
		slices.SortStableFunc(s.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	}
	return slices.DeleteFunc(all, func(s chart.Series) bool { return s.Points == nil })
}

// turn puts the names down the side, where long ones fit, with the first on top.
func turn(c *chart.Chart) {
	c.X, c.Y = c.Y, c.X
	slices.Reverse(c.Y.Names)
	for _, s := range c.Series {
		for i, p := range s.Points {
			s.Points[i].X, s.Points[i].Y = p.Y, float64(len(c.Y.Names)-1)-p.X
		}
	}
}

func spansDecades(rows []Row, name string) bool {
	var xs []float64
	for _, row := range rows {
		x, _ := row.number(name)
		xs = append(xs, x)
	}
	xs = slices.Compact(slices.Sorted(slices.Values(xs)))
	last := xs[len(xs)-1]
	return xs[0] > 0 && last > 30*xs[0] && xs[len(xs)/2] < last/3
}

// constants spells the parameters that all rows share.
func constants(rows []Row) string {
	shared := setup.Settings{}
	for _, name := range setup.Columns {
		value := rows[0][column(name)]
		if value != "" && !slices.ContainsFunc(rows, func(r Row) bool { return r[column(name)] != value }) {
			shared[name] = visible.Line(value, 200)
		}
	}
	return shared.String()
}
