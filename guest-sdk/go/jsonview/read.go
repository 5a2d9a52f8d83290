package jsonview

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
)

// Raw returns the value's text as it came.
func (v Value) Raw() jsontext.Value {
	if !v.Exists() {
		v.mismatch("a value")
		return nil
	}
	n := &v.d.nodes[v.at]
	return v.d.text[n.start:n.end:n.end]
}

// Text returns a string.
func (v Value) Text() string {
	if !v.mustBe('"', "a string") {
		return ""
	}
	return unquote(v.Raw())
}

// unquote takes a string that the scan has checked.
func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
}

// Int returns an integer, exactly.
func (v Value) Int() int64 {
	const digitsThatFit = 18
	if v.Exists() {
		n, number := &v.d.nodes[v.at], int64(0)
		text, at := v.d.text[:n.end], n.start
		for ; at < len(text) && text[at]-'0' <= 9; at++ {
			number = 10*number + int64(text[at]-'0')
		}
		if at == n.end && at-n.start <= digitsThatFit {
			return number
		}
		if number, err := strconv.ParseInt(string(text[n.start:]), 10, 64); err == nil {
			return number
		}
	}
	v.mismatch("a 64-bit integer")
	return 0
}

// Float returns any number, as the nearest float.
func (v Value) Float() float64 {
	if v.Exists() {
		if number, err := strconv.ParseFloat(string(v.Raw()), 64); err == nil {
			return number
		}
	}
	v.mismatch("a number that fits a 64-bit float")
	return 0
}

// Bool returns true or false.
func (v Value) Bool() bool {
	return !v.is('f') && v.mustBe('t', "true or false")
}

// Decode returns the value as encoding/json/v2 reads it.
func (v Value) Decode[T any](options ...json.Options) T {
	var decoded T
	if err := json.Unmarshal(v.Raw(), &decoded, options...); err != nil {
		v.fail(err)
	}
	return decoded
}
