package abi

import "unsafe"

// Column is byte strings end to end; a negative length is a marker.
type Column struct {
	Lengths []int32
	Bytes   []byte
}

// Headers has one count for each record.
type Headers struct {
	Counts        []int32
	Names, Values Column
}

// Batch is records of one partition, in order.
type Batch struct {
	Topic               string
	Partition           int32
	TimestampType       uint8
	Offsets, Timestamps []int64
	Keys, Values        Column
	Headers             Headers
	Routes              []uint16
}

// Rejection says why an input has no outputs.
type Rejection struct {
	Source              uint32
	Message, StackTrace string
}

// Outcome is what became of a batch. An empty column is taken from each output's source.
type Outcome struct {
	Consumed     uint32
	Sources      []uint32
	Timestamps   []int64
	Keys, Values Column
	Headers      Headers
	Routes       []uint16
	Partitions   []int32
	Rejections   []Rejection
}

// Module is what the exports call. Package wasmill fills it in.
var Module struct {
	Init func(settings map[string]string) error
	// The outcome must stay reachable and unchanged until the next call.
	Apply func(*Batch) *Outcome
	// Function is the user's.
	Function any
}

// The return areas, which the host reads after the call. Each is a WIT result.
var (
	initResult  option[list[byte]]
	applyResult option[outcome]
)

// Init is the export `init`, given a list of settings.
func Init(address, length uint32) unsafe.Pointer {
	settings := map[string]string{}
	for _, pair := range (list[setting]{address: address, length: length}).view() {
		settings[text(pair.name)] = text(pair.text)
	}
	resetZone()
	if err := Module.Init(settings); err != nil {
		initResult = optional(true, lendText(err.Error()))
	}
	return unsafe.Pointer(&initResult)
}

// Apply is the export `apply`, given the address of a batch.
func Apply(address uint32) unsafe.Pointer {
	release()
	in := load[batch](address)
	input := &Batch{
		Topic:         text(in.topic),
		Partition:     in.partition,
		TimestampType: in.timestampType,
		Offsets:       in.offsets.clone(),
		Timestamps:    in.timestamps.clone(),
		Keys:          in.keys.clone(),
		Values:        in.values.clone(),
		Headers:       Headers{in.headers.counts.clone(), in.headers.names.clone(), in.headers.values.clone()},
		Routes:        in.routes.clone(),
	}
	resetZone()
	applyResult.value = Module.Apply(input).lend()
	return unsafe.Pointer(&applyResult)
}

func (c column) clone() Column {
	return Column{c.lengths.clone(), c.bytes.clone()}
}

func (c Column) lend() column {
	return column{lengths: lend(c.Lengths), bytes: lend(c.Bytes)}
}

func (o *Outcome) lend() outcome {
	rejections := make([]rejection, len(o.Rejections))
	lent = append(lent, rejections)
	for i, r := range o.Rejections {
		stackTrace := optional(r.StackTrace != "", lendText(r.StackTrace))
		rejections[i] = rejection{source: r.Source, message: lendText(r.Message), stackTrace: stackTrace}
	}
	h := o.Headers
	return outcome{
		consumed:   o.Consumed,
		sources:    lend(o.Sources),
		timestamps: optional(len(o.Timestamps) > 0, lend(o.Timestamps)),
		keys:       optional(len(o.Keys.Lengths) > 0, o.Keys.lend()),
		values:     optional(len(o.Values.Lengths) > 0, o.Values.lend()),
		headers:    optional(len(h.Counts) > 0, headers{counts: lend(h.Counts), names: h.Names.lend(), values: h.Values.lend()}),
		routes:     optional(len(o.Routes) > 0, lend(o.Routes)),
		partitions: optional(len(o.Partitions) > 0, lend(o.Partitions)),
		rejections: lend(rejections),
	}
}
