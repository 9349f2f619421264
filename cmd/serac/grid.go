package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const maxCellWidth = 48

// grid lays out text in columns, for people to read.
type grid struct {
	rows         [][]string // the first is the header
	widths       []int
	rightAligned []int
	shortened    bool
}

func newGrid(header []string, rightAligned ...int) *grid {
	g := &grid{widths: make([]int, len(header)), rightAligned: rightAligned}
	g.add(header)
	return g
}

// add takes over a row's cells.
func (g *grid) add(cells []string) {
	for i, cell := range cells {
		cell = printable(cell[:min(len(cell), 16*maxCellWidth)])
		cells[i] = runewidth.Truncate(cell, maxCellWidth, "…")
		g.shortened = g.shortened || cells[i] != cell
		g.widths[i] = max(g.widths[i], runewidth.StringWidth(cells[i]))
	}
	g.rows = append(g.rows, cells)
}

func (g *grid) print(out io.Writer, footer string) error {
	rule := make([]string, len(g.widths))
	for i, width := range g.widths {
		rule[i] = strings.Repeat("-", width)
	}
	var b strings.Builder
	for _, cells := range slices.Insert(g.rows, 1, rule) {
		for i, cell := range cells {
			if cells[i] = runewidth.FillRight(cell, g.widths[i]); slices.Contains(g.rightAligned, i) {
				cells[i] = runewidth.FillLeft(cell, g.widths[i])
			}
		}
		if len(cells) > 0 {
			b.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
		}
	}
	if g.shortened {
		footer += "; values that end in … are cut"
	}
	_, err := fmt.Fprintf(out, "%s(%s)\n", b.String(), footer)
	return err
}
