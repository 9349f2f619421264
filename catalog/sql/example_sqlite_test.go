package sql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/serac-go/serac/catalog"
	_ "github.com/serac-go/serac/catalog/sql"
)

// A catalog is one table of a database, here SQLite's.
func Example_sqlite() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "catalog")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "catalog.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.ExecContext(ctx, `
		CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location);
		INSERT INTO iceberg_tables VALUES ('lake', 'db', 'trips', '../../testdata/sample/trips/metadata/v7.metadata.json')`)
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}

	lake, err := catalog.Open(ctx, "lake", map[string]string{"type": "sql", "uri": path})
	if err != nil {
		log.Fatal(err)
	}
	tbl, err := lake.Load(ctx, "db.trips")
	if err := errors.Join(err, lake.Close(), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tbl.Identifier(), "has", tbl.Schema().NumFields(), "columns")
	// Output: [db trips] has 10 columns
}
