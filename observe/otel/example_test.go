package otel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/serac-go/serac/observe"
	"github.com/serac-go/serac/observe/otel"
	"github.com/serac-go/serac/reader"
	"github.com/serac-go/serac/scan"
	"github.com/serac-go/serac/table"
)

func ExampleNew() {
	spans := tracetest.NewInMemoryExporter()
	ctx := observe.With(context.Background(), otel.New(trace.NewTracerProvider(trace.WithSyncer(spans)), nil))
	tbl, err := table.Open(ctx, "../../testdata/sample/trips", table.WithRelocation())
	if err != nil {
		log.Fatal(err)
	}
	for _, err := range reader.Batches(ctx, scan.New(tbl)) {
		if err != nil {
			log.Fatal(err)
		}
	}
	for _, span := range spans.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// serac.plan
	// serac.read
}
