// Package wasmill lets you write a wasmill module as a function of one record.
//
//	func init() {
//		transform.Register(wasmill.JSON(func(order Order, out *wasmill.Output) error {
//			out.Keep().Key([]byte(order.ID))
//			return nil
//		}))
//	}
//
//	func main() {}
//
// An error or a panic rejects that record alone, and none of its outputs is written.
// Messages given to log/slog or log go to the pipeline's log.
package wasmill

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"unicode/utf8"

	"wasmill/jsonview"
)

// Func is a module's function. It is given every record, tombstones too.
type Func func(record *Record, out *Output) error

// Bytes makes a Func of a function of the value. Tombstones pass on untouched.
func Bytes(function func(value []byte, out *Output) error) Func {
	return func(record *Record, out *Output) error {
		if record.Value == nil {
			out.Keep()
			return nil
		}
		return function(record.Value, out)
	}
}

// Text is like [Bytes], and rejects a value that is not UTF-8.
func Text(function func(value string, out *Output) error) Func {
	return Bytes(func(value []byte, out *Output) error {
		if !utf8.Valid(value) {
			return errors.New("the value is not UTF-8")
		}
		return function(string(value), out)
	})
}

// JSON is like [Bytes], and parses the value with encoding/json/v2.
func JSON[T any](function func(value T, out *Output) error, options ...json.Options) Func {
	var parsed T
	return Bytes(func(value []byte, out *Output) error {
		parsed = *new(T)
		if err := json.Unmarshal(value, &parsed, options...); err != nil {
			return err
		}
		return function(parsed, out)
	})
}

// View is like [Bytes], and gives the value as a view, which is several times faster than [JSON].
// A read or an edit that fails rejects the record once the function returns.
func View(function func(value jsonview.Value, out *Output) error) Func {
	var document jsonview.Document
	return Bytes(func(value []byte, out *Output) error {
		root := document.Parse(value)
		if !root.Exists() {
			return document.Err()
		}
		err := function(root, out)
		// The function's own error may follow from the zero value that a failed read gave it.
		return cmp.Or(document.Err(), err)
	})
}
