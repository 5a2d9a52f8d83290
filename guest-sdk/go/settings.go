package wasmill

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"strings"
)

var settings any

// Configure names the struct that the module's settings are read into before the first record.
// Call it from init.
//
// A field is named by its json tag, and keeps its value if there is no such setting. If the struct
// has a method Init() error, that is called next; its error stops the pipeline and blames no record.
func Configure[T any](target *T) {
	settings = target
}

func parseSettings(texts map[string]string) error {
	if settings == nil {
		return nil
	}
	target := reflect.ValueOf(settings).Elem()
	if target.Kind() != reflect.Struct {
		return fmt.Errorf("wasmill.Configure takes a pointer to a struct, not %T", settings)
	}
	for field, value := range target.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name = cmp.Or(name, field.Name)
		if text, found := texts[name]; found && field.IsExported() {
			if err := parseSetting(text, value); err != nil {
				return fmt.Errorf("`%s`: expected %s, not %q: %w", name, field.Type, text, err)
			}
		}
	}
	if initializer, ok := settings.(interface{ Init() error }); ok {
		return initializer.Init()
	}
	return nil
}

// A string is itself, and all else is JSON; only the field's type can tell which this is.
func parseSetting(text string, field reflect.Value) error {
	target := field.Addr().Interface()
	if quoted, err := json.Marshal(text); err == nil && json.Unmarshal(quoted, target) == nil {
		return nil
	}
	return json.Unmarshal([]byte(text), target)
}
