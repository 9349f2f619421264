package parquetwriter

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/serac-go/serac/internal/props"
	"github.com/serac-go/serac/internal/schema"
)

const parquetPrefix = "write.parquet."

// maxPageSize keeps a page, and the row that overfills it, within the 32 bits
// that its header has for a size.
const maxPageSize = 1 << 29

// Settings is a schema and a table's write properties, checked and resolved. It
// is immutable, and any number of writers may share it.
type Settings struct {
	root     *schema.Field
	elements [][]byte // the footer's schema
	leaves   []*leaf

	rowGroupSize       int64
	pageSize, pageRows int
	dictionarySize     int
	pageV2             bool
	codec              *codec
	// groupOverhead is the most that starting a row group adds to a file.
	groupOverhead int64
}

// NewSettings returns the settings for files of the struct root, which may end
// with the row lineage columns. sortColumns holds the field ids of the table's
// order-preserving sort columns. A bad property is an error that names it; one
// for a column that does not exist is ignored.
func NewSettings(root *schema.Field, properties map[string]string, sortColumns []int) (*Settings, error) {
	p := &parser{Map: properties}
	s := &Settings{
		root:           root,
		rowGroupSize:   p.size(parquetPrefix+"row-group-size-bytes", 128<<20, math.MaxInt64),
		pageSize:       int(min(p.size(parquetPrefix+"page-size-bytes", 1<<20, math.MaxInt32), maxPageSize)),
		pageRows:       int(p.integer(parquetPrefix+"page-row-limit", 20000, 1, math.MaxInt32)),
		dictionarySize: int(min(p.size(parquetPrefix+"dict-size-bytes", 2<<20, math.MaxInt32), maxPageSize)),
		codec:          p.codec(),
	}
	switch key := parquetPrefix + "page-version"; p.text(key) {
	case "", "v1", "parquet_1_0":
	case "v2", "parquet_2_0":
		s.pageV2 = true
	default:
		p.refuse(key, "v1 or v2")
	}
	if err := s.addRoot(); err != nil {
		return nil, err
	}
	modes := p.metricsModes(root, sortColumns)
	for _, l := range s.leaves {
		p.configure(l)
		l.mode = modes(l.field)
		s.groupOverhead += int64(chunkOverhead + len(strings.Join(l.names, ".")) + 2*l.pageOverhead())
	}
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

// RowGroupSize returns the bytes that a writer holds before it ends a row group.
func (s *Settings) RowGroupSize() int64 { return s.rowGroupSize }

// parser reads properties, and keeps the first error.
type parser struct {
	props.Map
	err error
}

// configure applies the properties of one column.
func (p *parser) configure(l *leaf) {
	key := func(name string) string { return parquetPrefix + name + ".column." + l.field.Path() }
	l.statistics = p.boolean(key("stats-enabled"), true)
	l.dictionary = p.boolean(key("dict-encoding-enabled"), true) && l.field.Kind != schema.Bool

	fpp := 0.01
	if text := p.text(key("bloom-filter-fpp")); text != "" {
		var err error
		if fpp, err = strconv.ParseFloat(text, 64); err != nil || !(fpp > 0 && fpp < 1) {
			p.refuse(key("bloom-filter-fpp"), "a number between 0 and 1")
		}
	}
	ndv := p.integer(key("bloom-filter-ndv"), 0, 1, math.MaxInt64)
	maxBytes := p.size(parquetPrefix+"bloom-filter-max-bytes", 1<<20, math.MaxInt32)
	enabled := p.boolean(key("bloom-filter-enabled"), false)
	if enabled && l.field.Kind != schema.Bool && l.field.Kind != schema.Variant {
		maxBytes = min(max(maxBytes, minFilterSize), maxFilterSize)
		l.filter = newFilterShape(fpp, ndv, 1<<(bits.Len64(uint64(maxBytes))-1))
	}
}

func (p *parser) text(key string) string { return strings.ToLower(strings.TrimSpace(p.Map[key])) }

func (p *parser) refuse(key, want string) {
	if p.err == nil {
		p.err = fmt.Errorf("property %s is %q, not %s", key, p.Map[key], want)
	}
}

func (p *parser) integer(key string, otherwise, least, most int64) int64 {
	return p.number(props.ParseCount, key, otherwise, least, most)
}

func (p *parser) size(key string, otherwise, most int64) int64 {
	return p.number(props.ParseSize, key, otherwise, 1, most)
}

func (p *parser) number(parse func(string) (int64, bool), key string, otherwise, least, most int64) int64 {
	text := p.text(key)
	if text == "" {
		return otherwise
	}
	n, ok := parse(text)
	if !ok || n < least || n > most {
		p.refuse(key, fmt.Sprintf("a whole number from %d to %d", least, most))
		return otherwise
	}
	return n
}

func (p *parser) boolean(key string, otherwise bool) bool {
	v, err := p.Bool(otherwise, key)
	if p.err == nil {
		p.err = err
	}
	return v
}
