package glue_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/serac-go/serac/catalog"
	_ "github.com/serac-go/serac/catalog/glue"
)

// A server on this machine stands in for Glue.
func Example_endpoint() {
	const location = "../../testdata/sample/trips/metadata/v7.metadata.json"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"Table": {"Parameters": {"table_type": "ICEBERG", "metadata_location": %q}}}`, location)
	}))

	ctx := context.Background()
	lake, err := catalog.Open(ctx, "lake", map[string]string{
		"type": "glue", "glue.endpoint": server.URL,
		"client.region": "eu-north-1", "client.access-key-id": "reader", "client.secret-access-key": "secret",
	})
	if err != nil {
		log.Fatal(err)
	}
	tbl, err := lake.Load(ctx, "db.trips")
	if err := errors.Join(err, lake.Close()); err != nil {
		log.Fatal(err)
	}
	server.Close()
	fmt.Println(tbl.Identifier(), "has", tbl.Schema().NumFields(), "columns")
	// Output: [db trips] has 10 columns
}
