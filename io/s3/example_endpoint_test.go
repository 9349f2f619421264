package s3_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/serac-go/serac/io"
	_ "github.com/serac-go/serac/io/s3"
)

// A server on this machine stands in for MinIO.
func Example_endpoint() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader("7"))
	}))
	fileIO, err := io.New(map[string]string{
		"s3.endpoint": server.URL, "s3.region": "us-east-1", "s3.access-key-id": "reader", "s3.secret-access-key": "secret",
	})
	if err != nil {
		log.Fatal(err)
	}
	const table = "s3://lake/db/trips"
	hint, err := fileIO.NewInputFile(table + "/metadata/version-hint.text").ReadAll(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	server.Close()
	fmt.Printf("version %s\n", hint)
	// Output:
	// GET /lake/db/trips/metadata/version-hint.text
	// version 7
}
