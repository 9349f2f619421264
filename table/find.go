package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/serac-go/serac/internal/lenient"
	"github.com/serac-go/serac/internal/location"
	"github.com/serac-go/serac/io"
)

var metadataSuffixes = []string{".metadata.json", ".gz.metadata.json", ".metadata.json.gz", ".gzip.metadata.json", ".zstd.metadata.json"}

// metadataSuffix matches each of metadataSuffixes, or its start.
var metadataSuffix = regexp.MustCompile(`(\.(gz|gzip|zstd))?(\.metadata\.json(\.gz)?)?$`)

// versionedName matches v3.metadata.json and 00003-UUID.metadata.json.
var versionedName = regexp.MustCompile(`^v?(\d{1,18})([-.].*)?\.metadata\.json(\.gz)?$`)

// stagingName matches the UUID.metadata.json that Java writes before it renames it
// to a version. The first part of a UUID may be all digits.
var stagingName = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.`)

// findMetadata returns the metadata file that path means: path itself, or the
// newest in the table directory or metadata directory there.
func findMetadata(ctx context.Context, fileIO *io.FileIO, path string) (string, error) {
	path = strings.TrimRight(path, "/")
	if strings.HasSuffix(path, ".metadata.json") || strings.HasSuffix(path, ".metadata.json.gz") {
		return path, nil
	}
	dirs := []string{location.Join(path, "metadata")}
	if _, name := location.Split(path); name == "metadata" {
		dirs = append(dirs, path)
	}
	for _, dir := range dirs {
		if found, err := (finder{fileIO, dir}).newest(ctx); found != "" || err != nil {
			return found, err
		}
	}
	if _, err := fileIO.NewInputFile(path).Size(ctx); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("no table at %s%s: it is not a metadata file, and %s holds none: %w", path, misspelling(path), dirs[0], fs.ErrNotExist)
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// misspelling returns a remark on what is easy to overlook in a path, or "".
func misspelling(path string) string {
	switch {
	case slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return name != strings.TrimSpace(name) }):
		return " (a name in it starts or ends with white space)"
	case percentEscape.MatchString(path):
		return " (" + percentEscape.FindString(path) + " in a location is not decoded)"
	}
	return ""
}

// finder searches one metadata directory. Its methods return "" for no file.
type finder struct {
	io  *io.FileIO
	dir string
}

func (f finder) newest(ctx context.Context) (string, error) {
	hintFile := location.Join(f.dir, "version-hint.text")
	hint, err := f.io.NewInputFile(hintFile).ReadAll(ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	stem := hintedStem(hint)
	if found, err := f.follow(ctx, stem); found != "" || err != nil {
		return found, err
	}
	found, err := f.highest(ctx)
	// A hint is never ahead of its commit, so an older version would lack rows.
	hinted := stem + metadataSuffixes[0]
	if _, name := location.Split(found); err == nil && versionOf(name) < versionOf(hinted) {
		return "", fmt.Errorf("%s names %s: %w; an older version can be opened by its file's name", hintFile, location.Join(f.dir, hinted), fs.ErrNotExist)
	}
	return found, err
}

// hintedStem returns the name, without its suffix, of the file that a hint means,
// or "" if it can mean none.
func hintedStem(text []byte) string {
	hint := strings.TrimSpace(string(lenient.UTF8(text)))
	if len(hint) > 200 || !utf8.ValidString(hint) || strings.ContainsAny(hint, `/\`) || strings.ContainsFunc(hint, unicode.IsControl) {
		return ""
	}
	if version, err := strconv.ParseUint(strings.TrimLeft(hint, "vV"), 10, 63); err == nil {
		return fmt.Sprintf("v%d", version)
	}
	// Some writers store the file's name, with or without its suffix.
	return metadataSuffix.ReplaceAllString(hint, "")
}

// versionOf returns the version in a metadata file's name, or else -1.
func versionOf(name string) int64 {
	m := versionedName.FindStringSubmatch(name)
	if m == nil || stagingName.MatchString(name) {
		return -1
	}
	version, _ := strconv.ParseInt(m[1], 10, 64)
	return version
}

// follow returns the file that a hint leads to. The hint is written after the
// commit, so it may lag behind.
func (f finder) follow(ctx context.Context, stem string) (string, error) {
	if stem == "" {
		return "", nil
	}
	version, err := strconv.ParseUint(strings.TrimPrefix(stem, "v"), 10, 63)
	if err != nil {
		return f.probe(ctx, stem)
	}
	for newest := ""; ; version++ {
		found, err := f.probe(ctx, fmt.Sprintf("v%d", version))
		if found == "" || err != nil {
			return newest, err
		}
		newest = found
	}
}

func (f finder) probe(ctx context.Context, stem string) (string, error) {
	for _, suffix := range metadataSuffixes {
		path := location.Join(f.dir, stem+suffix)
		if _, err := f.io.NewInputFile(path).Size(ctx); !errors.Is(err, fs.ErrNotExist) {
			return path, err
		}
	}
	return "", nil
}

func (f finder) highest(ctx context.Context) (string, error) {
	var names []string
	var highest int64
	for name, err := range f.io.List(ctx, f.dir) {
		if err != nil {
			return "", err
		}
		if version := versionOf(name); version > highest {
			names, highest = []string{name}, version
		} else if version == highest {
			names = append(names, name)
		}
	}
	switch len(names) {
	case 0:
		return "", nil
	case 1:
		return location.Join(f.dir, names[0]), nil
	}
	slices.Sort(names)
	return "", fmt.Errorf("%s has %d files for version %d (%s), and only a catalog knows which was committed: open one by name",
		f.dir, len(names), highest, strings.Join(names, ", "))
}
