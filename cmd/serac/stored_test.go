package main

import (
	"strings"
	"testing"
)

// The line that ends a failed step has no version, so it can never change. The
// other lines that steps print have their samples in testdata/stored.
func TestTheLineOfAFailureKeepsItsForm(t *testing.T) {
	const stored = `{"error":"the disk is full"}` + "\n"
	for _, command := range []string{"read", "compact-rewrite"} {
		if _, stderr, status := serac(t, stored, command); status != 1 || !strings.Contains(stderr, "incomplete: the disk is full") {
			t.Errorf("%s: got status %d and %q", command, status, stderr)
		}
	}
	if stdout, _, _ := serac(t, stored, "compact-rewrite"); stdout != strings.Replace(stored, `:"`, `:"the input is incomplete: `, 1) {
		t.Errorf("compact-rewrite printed %q", stdout)
	}
}
