package main

import (
	"os"
	"strings"
	"testing"
)

func TestArrowIsKeptFromATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	for _, args := range [][]string{{"scan", trips, "--relocate", "--select", "id", "--limit", "1"}, {"read"}} {
		var stderr strings.Builder
		status := run(t.Context(), append(args, "--format", "arrow"), strings.NewReader(""), terminal, &stderr)
		if status != 1 || !strings.Contains(stderr.String(), "a file or a pipe") {
			t.Errorf("%s: exit status %d, and %q", args[0], status, &stderr)
		}
	}
}
