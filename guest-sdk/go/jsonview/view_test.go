package jsonview

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	names   = []string{`"a"`, `"b"`, `""`, `"\u0063"`, `"é"`, `"a name of some length"`, `"q\"\\"`}
	scalars = append([]string{
		"null", "true", "false", "0", "-0", "7", "-12", "1.5", "2e3", "1E-2", "123456789012",
		`"\ud83d\ude00"`, `"tab\t"`, `"#!/]}, plain and long enough"`, "\"\x7f\"",
	}, names...)
)

func pick[T any](random *rand.Rand, choices []T) T {
	return choices[random.IntN(len(choices))]
}

func generate(random *rand.Rand, depth int) string {
	space := func() string { return pick(random, []string{"", "", "", " ", "\r\n\t"}) }
	kind := random.IntN(3)
	if depth == 0 || kind == 0 {
		return space() + pick(random, scalars) + space()
	}
	var members []string
	for _, name := range random.Perm(len(names))[:random.IntN(5)] {
		member := generate(random, depth-1)
		if kind == 1 {
			member = space() + names[name] + space() + ":" + member
		}
		members = append(members, member)
	}
	brackets := []string{1: "{}", 2: "[]"}[kind]
	return brackets[:1] + strings.Join(members, ",") + space() + brackets[1:]
}

func decode(t *testing.T, text []byte) (decoded any) {
	t.Helper()
	if err := json.Unmarshal(text, &decoded); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return decoded
}

// walk reads all of a value through the view.
func walk(v Value) any {
	switch v.Raw().Kind() {
	case '{':
		fields := map[string]any{}
		for name := range v.Fields() {
			fields[name] = walk(v.Get(name))
		}
		return fields
	case '[':
		items := []any{}
		for item := range v.Items() {
			items = append(items, walk(item))
		}
		return items
	case '"':
		return v.Text()
	case '0':
		return v.Float()
	case 'n':
		return nil
	}
	return v.Bool()
}

func agreesWithTheLibrary(t *testing.T, d *Document, text []byte) {
	root := d.Parse(text)
	if isValid := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); isValid != root.Exists() || isValid != (d.Err() == nil) {
		t.Fatalf("%q: valid is %v, but the view says %v", text, isValid, d.Err())
	}
	var expected any
	err := json.Unmarshal(text, &expected)
	if found := walk(root); (err == nil) != (d.Err() == nil) || err == nil && !reflect.DeepEqual(found, expected) {
		t.Fatalf("%q: found %v (%v), expected %v (%v)", text, found, d.Err(), expected, err)
	}
}

func TestReadsWhatTheLibraryReads(t *testing.T) {
	random, d := rand.New(rand.NewPCG(1, 1)), new(Document)
	for range 30_000 {
		text := []byte(generate(random, 3))
		agreesWithTheLibrary(t, d, text)
		agreesWithTheLibrary(t, d, text[:random.IntN(len(text))])
		text[random.IntN(len(text))] = pick(random, []byte("\"\\,:{}[]0-.ea \x00\x1f\xc3\xff"))
		agreesWithTheLibrary(t, d, text)
	}
}

func FuzzReads(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,"\u00e9"],"b":null}`))
	f.Fuzz(func(t *testing.T, text []byte) { agreesWithTheLibrary(t, new(Document), text) })
}

// edit makes the same changes to the view and to what the library read, which it returns.
func edit(random *rand.Rand, v Value, model any) any {
	switch model := model.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(model)) {
			model[name] = edit(random, v.Get(name), model[name])
		}
		for range random.IntN(4) {
			if name := pick(random, []string{"a", "c", "new", "\n"}); random.IntN(2) == 0 {
				v.Get(name).Set(name)
				model[name] = name
			} else {
				v.Get(name).Remove()
				delete(model, name)
			}
		}
		return model
	case []any:
		kept := []any{}
		for i, item := range slices.Collect(v.Items()) {
			if random.IntN(4) == 0 {
				item.Remove()
			} else {
				kept = append(kept, edit(random, item, model[i]))
			}
		}
		for range random.IntN(3) {
			v.Push([]bool{true})
			kept = append(kept, []any{true})
		}
		return kept
	}
	if random.IntN(4) == 0 {
		v.Set(-3)
		return -3.0
	}
	return model
}

func TestEditsAgreeWithAModel(t *testing.T) {
	random, d := rand.New(rand.NewPCG(2, 2)), new(Document)
	for range 30_000 {
		text := []byte(generate(random, 3))
		root := d.Parse(text)
		expected := edit(random, root, decode(t, text))
		if written := root.AppendTo(nil); d.Err() != nil || !reflect.DeepEqual(decode(t, written), expected) {
			t.Fatalf("%s became %s (%v), expected %v", text, written, d.Err(), expected)
		}
	}
}

func TestWhatIsNotEditedKeepsItsSpelling(t *testing.T) {
	var d Document
	root := d.Parse([]byte(`{"big": 1e400, "s": "\u0041", "in": {"n": 1}}`))
	root.Get("in").Get("n").Set(int64(math.MinInt64))
	root.Get("copy").Set(root.Get("in"))
	expected := `{"big": 1e400, "s": "\u0041","in": {"n": -9223372036854775808},"copy":{"n": -9223372036854775808}}`
	if written := string(root.AppendTo(nil)); written != expected || d.Err() != nil {
		t.Fatal(written, d.Err())
	}
}

func TestIntegersAreExact(t *testing.T) {
	var d Document
	for text, expected := range map[string]int64{
		"0": 0, "-5": -5, "9007199254740993": 1<<53 + 1, "9223372036854775807": math.MaxInt64,
	} {
		if found := d.Parse([]byte(text)).Int(); found != expected || d.Err() != nil {
			t.Error(text, found, d.Err())
		}
	}
	for _, text := range []string{"9223372036854775808", "99999999999999999999", "1.0", "1e2", `"1"`, "null"} {
		if found := d.Parse([]byte(text)).Int(); found != 0 || d.Err() == nil {
			t.Error(text, found)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for expected, use := range map[string]func(Value){
		"$.a[1].n: expected a 64-bit integer": func(v Value) {
			for item := range v.Get("a").Items() {
				item.Get("n").Int()
			}
		},
		"$.x.y: expected a string, but it is missing": func(v Value) { v.Get("x").Get("y").Text() },
		"$.x: expected an object, but it is missing":  func(v Value) { v.Get("x").Get("y").Set(1) },
		"$.twice: the name is repeated":               func(v Value) { v.Get("twice").Remove() },
		"$.a: json: ":                                 func(v Value) { v.Get("a").Decode[[]int]() },
	} {
		var d Document
		use(d.Parse([]byte(`{"a":[{"n":1},{"n":"secret"}],"twice":1,"twic\u0065":2}`)))
		if d.Err() == nil || !strings.HasPrefix(d.Err().Error(), expected) {
			t.Error(expected, d.Err())
		}
	}
}
