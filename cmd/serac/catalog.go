package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/serac-go/serac/catalog"
	_ "github.com/serac-go/serac/catalog/glue"
	_ "github.com/serac-go/serac/catalog/hadoop"
	_ "github.com/serac-go/serac/catalog/hive"
	_ "github.com/serac-go/serac/catalog/rest"
	_ "github.com/serac-go/serac/catalog/sql"
)

// openCatalog opens the catalog that the first configuration file to have its
// name describes, with the flags' properties laid over that.
func openCatalog(ctx context.Context, name string, flags properties) (*catalog.Catalog, error) {
	home, _ := os.UserHomeDir()
	paths := []string{
		filepath.Join(cmp.Or(os.Getenv("GOICEBERG_HOME"), home), ".iceberg-go.yaml"),
		filepath.Join(cmp.Or(os.Getenv("PYICEBERG_HOME"), home), ".pyiceberg.yaml"),
	}
	settings := properties{}
	for _, path := range paths {
		if err := settings.load(path, name); err != nil {
			return nil, err
		} else if len(settings) > 0 {
			break
		}
	}
	if maps.Copy(settings, flags); settings["type"] == "" && settings["uri"] == "" && settings["catalog-impl"] == "" {
		return nil, fmt.Errorf("catalog %q has no type or uri in %s: add it there, or use --property", name, strings.Join(paths, " or "))
	}
	if warehouse, ok := settings["warehouse"]; ok {
		settings["warehouse"] = expandHome(warehouse)
	}
	return catalog.Open(ctx, name, settings)
}

// load adds a catalog's settings from a file, if it exists.
func (p properties) load(path, name string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Nodes keep values as they are written, where 007 would become 7.
	var doc struct {
		Catalog map[string]yaml.Node `yaml:"catalog"`
	}
	if err := yaml.Unmarshal(text, &doc); err != nil {
		if _, mistyped := errors.AsType[*yaml.TypeError](err); mistyped {
			err = errors.New("it does not map catalog to names and their settings") // its error quotes values
		} else if bytes.Contains(text, []byte("\n\t")) {
			err = fmt.Errorf("%w; YAML is indented with spaces, not tabs", err)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	if node, ok := doc.Catalog[name]; ok {
		p.flatten("", &node, 0)
	}
	for theirs, ours := range map[string]string{"aws-profile": "client.profile-name", "sql-dialect": "sql.dialect"} {
		if v, ok := p[theirs]; ok { // iceberg-go's own names
			p[ours] = v
		}
	}
	return nil
}

// flatten turns nested mappings into dotted keys, as PyIceberg does.
func (p properties) flatten(key string, node *yaml.Node, depth int) {
	switch {
	case depth > 8: // an alias may refer to its own parent
	case node.Alias != nil:
		p.flatten(key, node.Alias, depth+1)
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null" && key != "":
		p[key] = node.Value
	case node.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			inner := strings.TrimPrefix(key+"."+node.Content[i].Value, ".")
			if node.Content[i].Tag == "!!merge" {
				inner = key
			}
			p.flatten(inner, node.Content[i+1], depth+1)
		}
	}
}
