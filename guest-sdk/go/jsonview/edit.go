package jsonview

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
)

// edits are noted as they come, and put in when the view is written.
type edits struct {
	changes   []change
	additions []addition
	// The text of new names and values.
	fresh []byte
}

func (e *edits) clear() {
	e.changes, e.additions, e.fresh = e.changes[:0], e.additions[:0], e.fresh[:0]
}

// change is what has happened to a node. All that the node is inside have one too.
type change struct {
	isRemoved   bool
	replacement []byte
	// One more than their indexes in the additions, or 0.
	firstAdded, lastAdded int
}

// addition is a field or an item at the end of an object or array.
type addition struct {
	name string
	// With the name, if it has one. It is nil once it is removed.
	text []byte
	next int
}

// Set replaces the value, or adds the missing field at the end of its object. It takes a [Value],
// or anything that encoding/json/v2 can write.
func (v Value) Set[T any](value T) {
	d, start := v.d, len(v.d.fresh)
	if v.Exists() {
		v.write(value)
		change := d.change(v.at)
		change.isRemoved, change.replacement = false, d.fresh[start:]
	} else if gap := d.gaps[^v.at]; (Value{d, gap.parent}).mustBe('{', "an object") {
		v.writeString(gap.name)
		d.fresh = append(d.fresh, ':')
		v.write(value)
		d.field(gap).text = d.fresh[start:]
	}
}

// Push adds an item at the end of an array.
func (v Value) Push[T any](value T) {
	if v.mustBe('[', "an array") {
		start := len(v.d.fresh)
		v.write(value)
		v.d.add(v.at).text = v.d.fresh[start:]
	}
}

// Remove takes the value, if there is one, from its object or array.
func (v Value) Remove() {
	if v.Exists() {
		v.d.change(v.at).isRemoved = true
	} else if gap := v.d.gaps[^v.at]; (Value{v.d, gap.parent}).is('{') {
		v.d.field(gap).text = nil
	}
}

func (d *Document) change(at int) *change {
	for outer := at; outer != noParent && d.nodes[outer].change == 0; outer = d.nodes[outer].parent {
		d.changes = append(d.changes, change{})
		d.nodes[outer].change = len(d.changes)
	}
	return &d.changes[d.nodes[at].change-1]
}

func (d *Document) field(gap gap) *addition {
	for at := d.change(gap.parent).firstAdded; at != 0; at = d.additions[at-1].next {
		if d.additions[at-1].name == gap.name {
			return &d.additions[at-1]
		}
	}
	added := d.add(gap.parent)
	added.name = gap.name
	return added
}

func (d *Document) add(parent int) *addition {
	change := d.change(parent)
	d.additions = append(d.additions, addition{})
	if change.lastAdded == 0 {
		change.firstAdded = len(d.additions)
	} else {
		d.additions[change.lastAdded-1].next = len(d.additions)
	}
	change.lastAdded = len(d.additions)
	return &d.additions[len(d.additions)-1]
}

// write appends a value's text to the fresh text.
func (v Value) write[T any](value T) {
	d := v.d
	switch known := any(value).(type) {
	case string:
		v.writeString(known)
	case int:
		d.fresh = strconv.AppendInt(d.fresh, int64(known), 10)
	case int64:
		d.fresh = strconv.AppendInt(d.fresh, known, 10)
	case Value:
		d.fresh = known.AppendTo(d.fresh)
		v.check(known.d.err)
	default:
		text, err := json.Marshal(value, json.Deterministic(true))
		d.fresh = append(d.fresh, text...)
		v.check(err)
	}
}

func (v Value) writeString(text string) {
	var err error
	v.d.fresh, err = jsontext.AppendQuote(v.d.fresh, text)
	v.check(err)
}

func (v Value) check(err error) {
	if err != nil {
		v.fail(err)
	}
}
