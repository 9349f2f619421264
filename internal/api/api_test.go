package api_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to api.txt")

func TestTheAPIIsAsRecorded(t *testing.T) {
	if err := hold("api.txt", slices.Concat(libraryLines(t), commandLines(t)), *update); err != nil {
		t.Error(err)
	}
}

var (
	errBroken     = errors.New("an incompatible change: these lines of the record no longer hold")
	errUnrecorded = errors.New(`these are new: if they are to be kept for good, run "go test ./internal/api -update"`)
)

// hold compares today's lines with those on record.
func hold(record string, today []string, update bool) error {
	text, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	lost, added := without(recorded, today), without(today, recorded)
	switch {
	case len(lost) > 0:
		return fmt.Errorf("%w\n%s%s", errBroken, listed("- ", lost), listed("+ ", added))
	case update:
		return os.WriteFile(record, []byte(listed("", today)), 0o600)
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

// Each case changes a small package, and says what holding it to its record gives.
func TestChangesAreToldApart(t *testing.T) {
	const before = `package p
		const Max = 10
		var Default = Options{}
		type Kind int
		type Options struct { Size int "json:\"size\""; shared }
		type shared struct { Name string }
		func (shared) Reset() {}
		func (o Options) Check(each func(path string) error) {}
		type Store interface { Open(path string) error }
		type Sealed interface { ID() int; seal() }
		type Handle = handle
		type handle struct{ FD int }
		func Open(path string, kinds ...Kind) *result { return nil }
		type result struct{}
		func (*result) Close() {}
		func First[T any](all []T) T { panic(0) }
		type Option func(*config)
		type config struct{ Size uint }`
	for _, c := range []struct {
		old, replacement string
		want             error
	}{
		{"path string", "location string", nil},
		{"[T any](all []T) T", "[E any](list []E) E", nil},
		{"shared }", "shared; cached bool }", nil},
		{"config", "settings", nil},
		{"const Max", "func New() {}; const Max", errUnrecorded},
		{"Size int", "Depth int; Size int", errUnrecorded},
		{"seal()", "seal(); Name() string", errUnrecorded},
		{"Max = 10", "Max = 11", errBroken},
		{"Max = 10", "Max int = 10", errBroken},
		{"Default = Options", "Default = &Options", errBroken},
		{"Kind int", "Kind int8", errBroken},
		{"Size int", "Size int64", errBroken},
		{`\"size\"`, `\"bytes\"`, errBroken},
		{"shared }", "shared; cached []int }", errBroken},
		{"Name string", "name string", errBroken},
		{"Reset()", "reset()", errBroken},
		{"(o Options)", "(o *Options)", errBroken},
		{"string) error) {}", "string) bool) {}", errBroken},
		{"error }", "error; Close() }", errBroken},
		{"error }", "error; seal() }", errBroken},
		{"FD int", "FD uint", errBroken},
		{"...Kind", "[]Kind", errBroken},
		{"Close() {}", "Stop() {}", errBroken},
		{"T any", "T comparable", errBroken},
	} {
		record, after := filepath.Join(t.TempDir(), "api.txt"), strings.ReplaceAll(before, c.old, c.replacement)
		if err := hold(record, sourceLines(t, before), true); err != nil || after == before {
			t.Fatalf("%+v: no change, or %v", c, err)
		}
		today := sourceLines(t, after)
		if err := hold(record, today, false); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		// An update mends all but a break, which the next run must meet again.
		for _, update := range []bool{true, false} {
			if err := hold(record, today, update); (err != nil) != errors.Is(c.want, errBroken) {
				t.Errorf("%+v: with an update, got %v", c, err)
			}
		}
	}
}
