package hive_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"

	"github.com/serac-go/serac/catalog"
	_ "github.com/serac-go/serac/catalog/hive"
)

// A server on this machine stands in for the metastore.
func Example_server() {
	metastore := mock{tables: map[string]map[string]string{
		"trips": {"table_type": "ICEBERG", "metadata_location": "../../testdata/sample/trips/metadata/v7.metadata.json"},
	}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		if conn, err := listener.Accept(); errors.Join(err, listener.Close()) == nil {
			metastore.without("get_table")(conn) // as Hive 4 is
			_ = conn.Close()
		}
	}()

	ctx := context.Background()
	lake, err := catalog.Open(ctx, "lake", map[string]string{"uri": "thrift://" + listener.Addr().String()})
	if err != nil {
		log.Fatal(err)
	}
	tbl, err := lake.Load(ctx, "db.trips")
	if err := errors.Join(err, lake.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tbl.Identifier(), "has", tbl.Schema().NumFields(), "columns")
	// Output: [db trips] has 10 columns
}
