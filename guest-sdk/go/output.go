package wasmill

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"wasmill/jsonview"
)

// Output takes any number of outputs for one record; with none, the record is dropped.
//
// Each output has its source's key, headers, timestamp and route until [Emitted] changes them.
// Bytes are copied, so the caller may reuse them. A value that cannot be written, an unknown route
// or a negative partition rejects the record once the function returns.
type Output struct {
	source  Record
	drafts  []draft
	scratch bytes.Buffer
	err     error
}

// draft is an output of the record that is being worked on.
type draft struct {
	// The parts that differ from the source.
	changed    part
	key, value []byte
	headers    []Header
	timestamp  int64
	route      uint16
	partition  int32
}

type part uint8

const (
	keyPart part = 1 << iota
	valuePart
	headersPart
	timestampPart
	routePart
	partitionPart
)

// Source returns the record that is being worked on.
func (o *Output) Source() *Record {
	return &o.source
}

// Keep emits the record with the value it came with.
func (o *Output) Keep() Emitted {
	index := len(o.drafts)
	o.drafts = slices.Grow(o.drafts, 1)[:index+1]
	o.drafts[index] = draft{headers: o.drafts[index].headers[:0]}
	return Emitted{o, index}
}

// Value emits this value; nil makes a tombstone.
func (o *Output) Value(value []byte) Emitted {
	return o.emit(o.clone(value))
}

// JSON emits this value as encoding/json/v2 writes it, with the keys of maps in order.
func (o *Output) JSON(value any) Emitted {
	start := o.scratch.Len()
	o.fail(json.MarshalWrite(&o.scratch, value, json.Deterministic(true)))
	return o.emit(o.scratch.Bytes()[start:])
}

// View emits this value with its edits.
func (o *Output) View(value jsonview.Value) Emitted {
	return o.Value(value.AppendTo(o.scratch.AvailableBuffer()))
}

func (o *Output) emit(value []byte) Emitted {
	emitted := o.Keep()
	emitted.change(valuePart).value = value
	return emitted
}

// The scratch buffer is only appended to during a record, so earlier slices of it stay right.
func (o *Output) clone(data []byte) []byte {
	if len(data) == 0 {
		return data
	}
	start := o.scratch.Len()
	o.scratch.Write(data)
	return o.scratch.Bytes()[start:]
}

func (o *Output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// Emitted is an output whose other parts can be changed until the function returns.
type Emitted struct {
	out   *Output
	index int
}

func (e Emitted) change(changed part) *draft {
	d := &e.out.drafts[e.index]
	if changed&^d.changed == headersPart {
		d.headers = append(d.headers, e.out.source.Headers...)
	}
	d.changed |= changed
	return d
}

// Key sets the key, and with it the partition that the host picks; nil is null.
func (e Emitted) Key(key []byte) Emitted {
	e.change(keyPart).key = e.out.clone(key)
	return e
}

// Header sets a header, in place of all that have its name.
func (e Emitted) Header(name string, value []byte) Emitted {
	return e.RemoveHeader(name).AppendHeader(name, value)
}

// AppendHeader adds a header at the end, even if one has its name.
func (e Emitted) AppendHeader(name string, value []byte) Emitted {
	start := e.out.scratch.Len()
	e.out.scratch.WriteString(name)
	header := Header{Name: e.out.scratch.Bytes()[start:]}
	header.Value = e.out.clone(value)
	d := e.change(headersPart)
	d.headers = append(d.headers, header)
	return e
}

// RemoveHeader removes every header with this name.
func (e Emitted) RemoveHeader(name string) Emitted {
	named := func(header Header) bool { return string(header.Name) == name }
	if e.out.drafts[e.index].changed&headersPart != 0 || slices.ContainsFunc(e.out.source.Headers, named) {
		d := e.change(headersPart)
		d.headers = slices.DeleteFunc(d.headers, named)
	}
	return e
}

// Timestamp sets the timestamp, to the millisecond.
func (e Emitted) Timestamp(timestamp time.Time) Emitted {
	e.change(timestampPart).timestamp = timestamp.UnixMilli()
	return e
}

// Route sends the output to one of the pipeline's routes; "" is the sink.
func (e Emitted) Route(name string) Emitted {
	route := slices.IndexFunc(e.out.source.input.routes(), func(r Route) bool { return r.Name == name })
	if route < 0 {
		e.out.fail(fmt.Errorf("there is no route named %q: add it to `routes` under [sink]", name))
	}
	e.change(routePart).route = uint16(route)
	return e
}

// Partition picks the output partition.
func (e Emitted) Partition(partition int32) Emitted {
	if partition < 0 {
		e.out.fail(fmt.Errorf("a partition cannot be %d", partition))
	}
	e.change(partitionPart).partition = partition
	return e
}

// AnyPartition gives the choice of partition back to the host.
func (e Emitted) AnyPartition() Emitted {
	e.change(partitionPart).partition = -1
	return e
}
