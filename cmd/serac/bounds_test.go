package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/serac-go/serac/limits"
)

func TestLimitsAndMemoryCanBeSet(t *testing.T) {
	before := limits.FooterBytes.Get()
	t.Cleanup(func() { _ = limits.FooterBytes.Set(before) })
	tasks := succeed(t, "", "plan", trips, "--relocate", "--format", "jsonl")
	rows := succeed(t, "", "count", trips, "--relocate")
	scan := func(args ...string) []string {
		return append([]string{"scan", trips, "--relocate", "--format", "none"}, args...)
	}
	for _, c := range []struct {
		args []string
		// want is in the error, if there must be one.
		want string
	}{
		{scan("--set-limit", "footer-bytes=100"), "footer-bytes (100)\n  --set-limit"},
		{scan("--set-limit", " Footer-Bytes = 1 MiB"), ""},
		{scan("--set-limit", "footer=1"), "one of metadata-bytes, footer-bytes"},
		{scan("--set-limit", "footer-bytes"), "must be a size"},
		{scan("--set-limit", "footer-bytes=2GiB"), "from 1 to 2147483647"},
		{scan("--set-limit", "filter-depth=10KB"), "must be a whole number"},
		{scan("--set-limit", fmt.Sprint("schema-depth= ", limits.SchemaDepth.Get())), ""},
		{scan("--memory", "16 MiB"), ""},
		{scan("--memory", "1KB"), "memory budget of 1024 bytes"},
		{scan("--memory", "0"), "at least 1 byte"},
		{[]string{"read", "--format", "none", "--memory", "16MB"}, ""},
		{[]string{"read", "--format", "none", "--memory", "1KB"}, "memory budget of 1024 bytes"},
		{[]string{"count", trips, "--relocate", "--filter", "fare > 20", "--memory", "1KB"}, "memory budget of 1024 bytes"},
		{[]string{"explain", trips, "--relocate", "--memory", "1KB"}, "memory budget of 1024 bytes"},
	} {
		var stdout, stderr bytes.Buffer
		status := run(t.Context(), c.args, strings.NewReader(tasks), &stdout, &stderr)
		if (status == 0) != (c.want == "") || !strings.Contains(stderr.String(), c.want) || (status == 0 && stdout.String() != rows) {
			t.Errorf("%q: status %d, %q and %q, want %q", c.args, status, &stdout, &stderr, c.want)
		}
	}
}
