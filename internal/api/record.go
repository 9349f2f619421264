// Package api holds the library and the command line to their record, api.txt.
//
// Each line of the record is a promise. This package's tests check those of the
// library, and cmd/serac's those of the command, which takes too long to link twice.
// "make api" adds lines, and never drops one.
package api

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the record of the API")

var (
	errBroken     = errors.New("an incompatible change: these lines of the record no longer hold")
	errUnrecorded = errors.New(`these are new: if they are to be kept for good, run "make api"`)
)

// Check compares today's lines with those of the record that start with prefix.
func Check(t *testing.T, record, prefix string, today []string) {
	t.Helper()
	if err := hold(record, prefix, today, *update); err != nil {
		t.Error(err)
	}
}

func hold(record, prefix string, today []string, update bool) error {
	text, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	lost, added := without(recorded, today), without(today, recorded)
	lost = slices.DeleteFunc(lost, func(line string) bool { return !strings.HasPrefix(line, prefix) })
	switch {
	case len(lost) > 0:
		return fmt.Errorf("%w\n%s%s", errBroken, listed("- ", lost), listed("+ ", added))
	case update:
		return os.WriteFile(record, []byte(listed("", append(recorded, added...))), 0o600)
	case len(added) > 0:
		return fmt.Errorf("%w\n%s", errUnrecorded, listed("+ ", added))
	}
	return nil
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func listed(mark string, lines []string) string {
	var b strings.Builder
	for _, line := range slices.Compact(slices.Sorted(slices.Values(lines))) {
		b.WriteString(mark + line + "\n")
	}
	return b.String()
}
