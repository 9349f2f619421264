// Package api has only tests, which hold the exported API and the command line to
// the record in api.txt.
//
// Each line of the record is a promise. "go test ./internal/api -update" adds
// lines, and never drops one.
package api
