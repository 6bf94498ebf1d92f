package console

import (
	"fmt"
	"slices"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

// A graph is a lineage laid out for SVG, with parents above their children.
type graph struct {
	Width, Height int
	Boxes         []box
	Arrows        []string // path data
	// Hidden counts the blocks that are not drawn, and Partial means that there are more still.
	Hidden  int
	Partial bool
}

type box struct {
	tiers.Block
	X, Y     int
	Caption  string
	Selected bool
}

const boxWidth, boxHeight, boxGapX, boxGapY = 236, 58, 16, 36

func drawLineage(l keeper.Lineage) graph {
	nodes := l.Nodes[:min(len(l.Nodes), maxDrawn)]
	g := graph{Hidden: len(l.Nodes) - len(nodes), Partial: l.Partial}
	drawn := func(id string) bool {
		return slices.ContainsFunc(nodes, func(b tiers.Block) bool { return b.ID == id })
	}
	edges := slices.DeleteFunc(slices.Clone(l.Edges), func(e keeper.Edge) bool { return !drawn(e.Parent) || !drawn(e.Child) })

	// A lineage has no cycle, so as many passes as nodes settle every row.
	row := map[string]int{}
	for range nodes {
		for _, e := range edges {
			row[e.Child] = max(row[e.Child], row[e.Parent]+1)
		}
	}
	// Then each block sinks to just above its nearest child, so that fewer arrows pass behind a box.
	for range nodes {
		for _, b := range nodes {
			lowest := len(nodes)
			for _, e := range edges {
				if e.Parent == b.ID {
					lowest = min(lowest, row[e.Child]-1)
				}
			}
			if lowest < len(nodes) {
				row[b.ID] = lowest
			}
		}
	}
	row = wrapRows(nodes, row)
	width, widest := map[int]int{}, 0
	for _, b := range nodes {
		width[row[b.ID]]++
		widest = max(widest, width[row[b.ID]])
	}
	g.Width, g.Height = widest*(boxWidth+boxGapX), len(width)*(boxHeight+boxGapY)-boxGapY+4

	placed, at := map[int]int{}, map[string]box{}
	for i, b := range nodes {
		r := row[b.ID]
		indent := (widest - width[r]) * (boxWidth + boxGapX) / 2
		at[b.ID] = box{b, indent + placed[r]*(boxWidth+boxGapX) + boxGapX/2, r*(boxHeight+boxGapY) + 2, visible.Line(excerpt(b.Text), 32), i == 0}
		placed[r]++
		g.Boxes = append(g.Boxes, at[b.ID])
	}
	for _, e := range edges {
		x1, y1 := at[e.Parent].X+boxWidth/2, at[e.Parent].Y+boxHeight
		x2, y2 := at[e.Child].X+boxWidth/2, at[e.Child].Y-2
		g.Arrows = append(g.Arrows, fmt.Sprintf("M%d %dC%d %d %d %d %d %dl-4 -7m4 7l4 -7", x1, y1, x1, y1+boxGapY/2, x2, y2-boxGapY*2/3, x2, y2))
	}
	return g
}

// wrapRows breaks each row that is too long into several.
func wrapRows(nodes []tiers.Block, row map[string]int) map[string]int {
	wrapped, line, across := map[string]int{}, 0, 0
	byRow := slices.SortedStableFunc(slices.Values(nodes), func(a, b tiers.Block) int { return row[a.ID] - row[b.ID] })
	for i, b := range byRow {
		if i > 0 && (row[b.ID] != row[byRow[i-1].ID] || across == boxesAcross) {
			line, across = line+1, 0
		}
		wrapped[b.ID] = line
		across++
	}
	return wrapped
}
