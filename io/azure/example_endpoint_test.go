package azure_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/serac-go/serac/io"
	_ "github.com/serac-go/serac/io/azure"
)

// A server on this machine stands in for Azurite.
func Example_endpoint() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader("7"))
	}))
	fileIO, err := io.New(map[string]string{
		"adls.endpoint": server.URL, "adls.sas-token": "sv=1&sig=secret",
	})
	if err != nil {
		log.Fatal(err)
	}
	const table = "abfss://db@lake.dfs.core.windows.net/trips"
	hint, err := fileIO.NewInputFile(table + "/metadata/version-hint.text").ReadAll(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	server.Close()
	fmt.Printf("version %s\n", hint)
	// Output:
	// GET /db/trips/metadata/version-hint.text
	// version 7
}
