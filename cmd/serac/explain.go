package main

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/serac-go/serac/reader"
	"github.com/serac-go/serac/scan"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain TABLE",
		Short:   "Show what a filter rules out at each level, and why",
		Example: `  serac explain warehouse/db/trips --filter "fare > 100" --file 00003-7.parquet`,
	}
	var flags scanFlags
	flags.register(cmd)
	flags.memory.register(cmd)
	format := formatFlag(cmd, "table", "jsonl")
	file := cmd.Flags().String("file", "", "say only why the data files whose paths contain this `text` are read or not")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer flags.storage.close()
		s, err := flags.open(cmd, args[0])
		if err != nil {
			return err
		} else if cmd.Flags().Changed("file") {
			return explainFiles(cmd.Context(), cmd.OutOrStdout(), s, *file, format.value == "jsonl")
		}
		bar := newProgressBar(cmd.ErrOrStderr(), "reading")
		e, err := reader.Explain(cmd.Context(), s, flags.readerOptions(cmd, nil, bar)...)
		if bar.close(); err != nil {
			return err
		} else if format.value == "jsonl" {
			return printJSON(cmd.OutOrStdout(), explanationJSON(e))
		}
		_, err = io.WriteString(cmd.OutOrStdout(), drawFunnel(e))
		return err
	}
	return cmd
}

const (
	funnelWidth = 30
	skipsShown  = 5
)

// drawFunnel draws the rows that each stage leaves.
func drawFunnel(e *reader.Explanation) string {
	var b strings.Builder
	line := func(name, kept string, rows int64) {
		fmt.Fprintf(&b, "%-10s  %-26s  %-*s  %s\n", name, kept, funnelWidth, bar(rows, e.Rows, funnelWidth), plural(rows, "row"))
	}
	line("snapshot", "", e.Rows)
	for _, stage := range e.Stages {
		kept := fmt.Sprintf("%d of %d", stage.Kept, stage.Total)
		if stage.Name == "pages" {
			kept += " rows"
		}
		line(stage.Name, kept, stage.Rows)
	}
	for i, skip := range e.Skipped {
		if i == 0 {
			b.WriteString("\n")
		} else if i == skipsShown {
			b.WriteString("There are more: ask for one with --file.\n")
			break
		}
		fmt.Fprintln(&b, describeSkip(path.Base(skip.File.Path), skip))
	}
	for _, hint := range e.Hints {
		fmt.Fprintf(&b, "\n%s\n", printable(hint))
	}
	return b.String()
}

func describeSkip(name string, skip scan.Skip) string {
	return printable(fmt.Sprintf("%s is skipped: no row has %.200s, as %s.", name, skip.Predicate.String(), skip.Evidence))
}

func explanationJSON(e *reader.Explanation) map[string]any {
	stages, skips := []any{}, []any{}
	for _, s := range e.Stages {
		stages = append(stages, map[string]any{"name": s.Name, "total": s.Total, "kept": s.Kept, "rows": s.Rows})
	}
	for _, skip := range e.Skipped {
		skips = append(skips, skipJSON(skip))
	}
	return map[string]any{"rows": e.Rows, "stages": stages, "skipped": skips, "hints": append([]string{}, e.Hints...)}
}

func skipJSON(skip scan.Skip) map[string]any {
	return map[string]any{"file": skip.File.Path, "read": false, "level": skip.Level, "predicate": skip.Predicate.String(), "evidence": skip.Evidence}
}

func explainFiles(ctx context.Context, out io.Writer, s *scan.Scan, text string, asJSON bool) error {
	var lines []string
	var docs []any
	for skip, err := range s.Skipped(ctx) {
		if err != nil {
			return err
		} else if strings.Contains(skip.File.Path, text) {
			lines, docs = append(lines, describeSkip(skip.File.Path, skip)), append(docs, skipJSON(skip))
		}
	}
	for split, err := range s.Files(ctx) {
		if err != nil {
			return err
		} else if path := split.File.Path; strings.Contains(path, text) {
			lines = append(lines, printable(path)+" is read: neither its partition nor its statistics rule it out.")
			docs = append(docs, map[string]any{"file": path, "read": true})
		}
	}
	if lines == nil {
		return fmt.Errorf("no data file of the snapshot has %q in its path", text)
	}
	var err error
	for i := 0; i < len(lines) && err == nil; i++ {
		if asJSON {
			err = printJSON(out, docs[i])
		} else {
			_, err = fmt.Fprintln(out, lines[i])
		}
	}
	return err
}
