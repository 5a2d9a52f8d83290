package wasmill

import (
	"slices"
	"strings"
	"time"

	"wasmill/internal/abi"
)

// Route is a place that outputs can go.
type Route = abi.Route

// TimestampType says who set a record's timestamp.
type TimestampType uint8

// The kinds of timestamp.
const (
	UnknownTime TimestampType = iota
	CreateTime
	LogAppendTime
)

// Header is a name and a value, which is nil if it is null.
type Header struct {
	Name, Value []byte
}

// Record is a Kafka record, or what an earlier module made of one. The next call reuses the
// struct and its Headers slice, but not the bytes.
type Record struct {
	// Key and Value are nil if they are null, which is not the same as empty.
	Key, Value []byte
	// Headers are in order, with duplicates.
	Headers []Header
	// Topic, Partition and Offset are the source's. An offset repeats after an earlier module
	// split a record.
	Topic         string
	Partition     int32
	Offset        int64
	TimestampType TimestampType

	input *input
	index int
}

// Header returns the value of the last header with this name, or nil.
func (r *Record) Header(name string) []byte {
	for _, header := range slices.Backward(r.Headers) {
		if string(header.Name) == name {
			return header.Value
		}
	}
	return nil
}

// Timestamp returns the record's time, and whether it has one.
func (r *Record) Timestamp() (time.Time, bool) {
	milliseconds := r.input.batch.Timestamps[r.index]
	if milliseconds == -1 {
		return time.Time{}, false
	}
	return time.UnixMilli(milliseconds).UTC(), true
}

// Route returns where the record is bound so far.
func (r *Record) Route() Route {
	return r.input.routes()[r.input.batch.Routes[r.index]]
}

// input reads a batch's records from the front, shortening its columns of bytes as it goes.
type input struct {
	batch       *abi.Batch
	knownRoutes []Route
	headers     []Header
}

func (in *input) routes() []Route {
	if in.knownRoutes == nil {
		in.knownRoutes = abi.Routes()
		for i, route := range in.knownRoutes {
			in.knownRoutes[i].Topic = strings.ReplaceAll(route.Topic, "{topic}", in.batch.Topic)
		}
	}
	return in.knownRoutes
}

func (in *input) take(index int) Record {
	batch := in.batch
	in.headers = in.headers[:0]
	for range batch.Headers.Counts[index] {
		in.headers = append(in.headers, Header{take(&batch.Headers.Names), take(&batch.Headers.Values)})
	}
	return Record{
		Key:           take(&batch.Keys),
		Value:         take(&batch.Values),
		Headers:       in.headers,
		Topic:         batch.Topic,
		Partition:     batch.Partition,
		Offset:        batch.Offsets[index],
		TimestampType: TimestampType(batch.TimestampType),
		input:         in,
		index:         index,
	}
}

func take(column *abi.Column) []byte {
	length := column.Lengths[0]
	column.Lengths = column.Lengths[1:]
	switch {
	case length < 0:
		return nil
	case length == 0:
		return []byte{}
	}
	// The capacity is cut too, so that an append cannot overwrite the next record.
	entry := column.Bytes[:length:length]
	column.Bytes = column.Bytes[length:]
	return entry
}
