package observe_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"

	"github.com/serac-go/serac/observe"
	"github.com/serac-go/serac/reader"
	"github.com/serac-go/serac/scan"
	"github.com/serac-go/serac/table"
)

// printer is an observer that prints how each operation ends.
type printer struct{}

func (printer) Start(ctx context.Context, operation string, _ ...slog.Attr) (context.Context, observe.End) {
	return ctx, func(err error, _ ...slog.Attr) { fmt.Println(operation, "ended with", err) }
}

func ExampleWith() {
	ctx := observe.With(context.Background(), printer{}, observe.Logger(slog.Default()))
	tbl, err := table.Open(ctx, "../testdata/sample/trips", table.WithRelocation())
	if err != nil {
		log.Fatal(err)
	}
	for _, err := range reader.Batches(ctx, scan.New(tbl)) {
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// serac.plan ended with <nil>
	// serac.read ended with <nil>
}
