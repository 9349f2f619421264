package hdfs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/serac-go/serac/io"
	_ "github.com/serac-go/serac/io/hdfs"
)

// A location without a host needs a default file system that is HDFS.
func Example_noHost() {
	fileIO, err := io.New(map[string]string{"fs.defaultFS": "file:///"})
	if err != nil {
		log.Fatal(err)
	}
	_, err = fileIO.NewInputFile("hdfs:///db/trips/metadata/version-hint.text").ReadAll(context.Background())
	fmt.Println(err)
	// Output: read hdfs:///db/trips/metadata/version-hint.text: the location names no host, and neither hdfs.host nor fs.defaultFS does
}
