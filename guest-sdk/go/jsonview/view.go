// Package jsonview reads JSON text by path, edits it in place and copies the rest untouched.
//
//	order := document.Parse(text)
//	order.Get("total").Set(order.Get("qty").Int() * order.Get("cents").Int())
//	order.Get("card").Remove()
//	text = order.AppendTo(nil)
//	if err := document.Err(); err != nil { … }
//
// One pass checks the text and notes where each value lies. Nothing is decoded until it is read.
// A call that fails returns a zero value, and the document keeps the first such error.
package jsonview

import (
	"fmt"
	"iter"
)

// Document holds a view's buffers, so that parsing one text after another allocates nothing.
type Document struct {
	text []byte
	// Those inside a node follow it, in order. Any past the first one's are left from earlier texts.
	nodes           []node
	hasEscapedNames bool
	gaps            []gap
	edits
	err error
}

// Value is a value in a document, or a place where there is none. It lasts until the next Parse.
// Reads see the text as it came, whatever has been edited.
type Value struct {
	d *Document
	// An index into the nodes, or the complement of one into the gaps.
	at int
}

// gap is a field that is not there. Its parent may not be there either.
type gap struct {
	parent int
	name   string
}

// Parse checks all of text, which must not change while it is in view.
func (d *Document) Parse(text []byte) Value {
	d.text, d.gaps, d.hasEscapedNames, d.err = text, d.gaps[:0], false, nil
	d.edits.clear()
	if !d.scan() {
		d.err = syntaxError(text)
		return d.missing(noParent, "")
	}
	return Value{d, 0}
}

// Err returns the first error since Parse.
func (d *Document) Err() error {
	return d.err
}

func (d *Document) missing(parent int, name string) Value {
	d.gaps = append(d.gaps, gap{parent, name})
	return Value{d, -len(d.gaps)}
}

// Exists reports whether there is a value here, even null.
func (v Value) Exists() bool {
	return v.at >= 0
}

// IsNull reports whether the value is null or missing.
func (v Value) IsNull() bool {
	return !v.Exists() || v.is('n')
}

func (v Value) is(first byte) bool {
	return v.at >= 0 && v.d.text[v.d.nodes[v.at].start] == first
}

// Get finds an object's field. It is an error only if the object repeats that name, as it is in
// encoding/json/v2: a mask on one of two fields would leave the other.
func (v Value) Get(name string) Value {
	d := v.d
	if !v.is('{') {
		return d.missing(v.at, name)
	}
	text, nodes, found := d.text, d.nodes, 0
	for at, end := v.at+1, nodes[v.at].next; at < end; at = nodes[at].next {
		if n := &nodes[at]; d.hasEscapedNames {
			if d.name(at) != name {
				continue
			}
		} else if n.nameEnd-n.name != len(name)+2 || string(text[n.name+1:n.nameEnd-1]) != name {
			continue
		}
		if found != 0 {
			Value{d, at}.fail("the name is repeated")
		}
		found = at
	}
	if found == 0 {
		return d.missing(v.at, name)
	}
	return Value{d, found}
}

// Items yields an array's items.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.mustBe('[', "an array") {
			for at, end := v.at+1, v.d.nodes[v.at].next; at < end && yield(Value{v.d, at}); {
				at = v.d.nodes[at].next
			}
		}
	}
}

// Fields yields an object's fields, in order and with repeated names.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.mustBe('{', "an object") {
			for at, end := v.at+1, v.d.nodes[v.at].next; at < end && yield(v.d.name(at), Value{v.d, at}); {
				at = v.d.nodes[at].next
			}
		}
	}
}

func (d *Document) name(at int) string {
	return unquote(d.text[d.nodes[at].name:d.nodes[at].nameEnd])
}

func (v Value) mustBe(first byte, expected string) bool {
	if v.is(first) {
		return true
	}
	v.mismatch(expected)
	return false
}

// mismatch leaves the value out of its message, since that may be what a module is meant to mask.
func (v Value) mismatch(expected string) {
	if v.Exists() {
		v.fail("expected " + expected)
	} else {
		v.fail("expected " + expected + ", but it is missing")
	}
}

func (v Value) fail(cause any) {
	if v.d.err == nil {
		v.d.err = fmt.Errorf("%s: %v", v.path(), cause)
	}
}

func (v Value) path() string {
	d := v.d
	if !v.Exists() {
		gap := d.gaps[^v.at]
		return Value{d, gap.parent}.path() + "." + gap.name
	}
	if v.at == 0 {
		return "$"
	}
	parent := Value{d, d.nodes[v.at].parent}
	if parent.is('{') {
		return parent.path() + "." + d.name(v.at)
	}
	position := 0
	for at := parent.at + 1; at < v.at; at = d.nodes[at].next {
		position++
	}
	return fmt.Sprintf("%s[%d]", parent.path(), position)
}
