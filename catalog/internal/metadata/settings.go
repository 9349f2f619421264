package metadata

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/serac-go/serac/internal/codec"
	"github.com/serac-go/serac/internal/lenient"
	"github.com/serac-go/serac/internal/props"
)

// Settings is what a table's properties say about its metadata files.
type Settings struct {
	// Suffix ends the name of a new file.
	Suffix string
	// DeleteDropped says to delete the files that leave the metadata log.
	DeleteDropped bool

	previousVersions int
	compress         func(text []byte) ([]byte, error)
}

// ParseSettings reads a table's properties.
func ParseSettings(p props.Map) (Settings, error) {
	const (
		codecKey    = "write.metadata.compression-codec"
		versionsKey = "write.metadata.previous-versions-max"
	)
	var s Settings
	switch strings.ToLower(p[codecKey]) {
	case "", "none":
		s.Suffix, s.compress = ".metadata.json", func(text []byte) ([]byte, error) { return text, nil }
	case "gzip":
		s.Suffix, s.compress = ".gz.metadata.json", compressGzip
	case "zstd": // only iceberg-go has it
		s.Suffix, s.compress = ".zstd.metadata.json", compressZstd
	default:
		return s, fmt.Errorf("%w: property %s is %q; set it to none or gzip", errors.ErrUnsupported, codecKey, p[codecKey])
	}
	versions, err := strconv.Atoi(cmp.Or(strings.TrimSpace(p[versionsKey]), "100"))
	if err != nil {
		return s, fmt.Errorf("property %s is %q, not a number", versionsKey, p[versionsKey])
	}
	s.previousVersions = max(versions, 1)
	s.DeleteDropped = strings.EqualFold(p["write.metadata.delete-after-commit.enabled"], "true")
	return s, nil
}

func compressGzip(text []byte) ([]byte, error) {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, err := w.Write(text)
	err = errors.Join(err, w.Close())
	return file.Bytes(), err
}

func compressZstd(text []byte) ([]byte, error) {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return w.EncodeAll(text, nil), nil
}

// decompress goes by a file's contents, since writers differ on its name.
func decompress(file []byte) (text []byte, err error) {
	switch text = file; {
	case bytes.HasPrefix(file, []byte{0x1F, 0x8B}):
		text, err = codec.Gzip.DecodeAll(nil, file)
	case bytes.HasPrefix(file, []byte{0x28, 0xB5, 0x2F, 0xFD}):
		text, err = codec.Zstd.DecodeAll(nil, file)
	}
	return lenient.UTF8(text), err
}
