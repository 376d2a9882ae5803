package docs_test

import (
	"encoding/json"
	"testing"
)

const schemaFile = "docs/report.schema.json"

type schemaNode struct {
	Description string
	Properties  map[string]schemaNode
	Items       *schemaNode
	Defs        map[string]schemaNode `json:"$defs"`
}

// The schema is the only reference for a report's fields. test/report checks that it lists them all.
func TestSchemaDescribesEveryField(t *testing.T) {
	var root schemaNode
	must(t, json.Unmarshal([]byte(read(t, schemaFile)), &root))
	checkDescriptions(t, "report", root)
	for name, definition := range root.Defs {
		checkDescriptions(t, name, definition)
	}
}

func checkDescriptions(t *testing.T, path string, node schemaNode) {
	t.Helper()
	if node.Items != nil {
		node = *node.Items
	}
	for name, field := range node.Properties {
		if field.Description == "" {
			t.Errorf("%s.%s has no description", path, name)
		}
		checkDescriptions(t, path+"."+name, field)
	}
}
