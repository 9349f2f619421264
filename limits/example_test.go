package limits_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/serac-go/serac/expr"
	"github.com/serac-go/serac/limits"
)

func Example() {
	before := limits.FilterDepth.Get()
	defer func() { _ = limits.FilterDepth.Set(before) }()

	if err := limits.FilterDepth.Set(10); err != nil {
		log.Print(err)
		return
	}
	_, err := expr.Parse(strings.Repeat("NOT (a AND ", 20) + "b" + strings.Repeat(")", 20))
	fmt.Println(errors.Is(err, limits.ErrExceeded), err)
	// Output: true the filter is nested over the limit filter-depth (10)
}
