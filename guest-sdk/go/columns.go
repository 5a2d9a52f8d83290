package wasmill

import "wasmill/internal/abi"

const (
	null      = -1
	unchanged = -2
	// About what the host spends on an output, a header or a rejection, apart from its bytes.
	entryBytes = 32
)

// columns gathers a batch's outputs and rejections. Its buffers serve every batch.
type columns struct {
	abi.Outcome
	// The parts that differ from the source in any output.
	changed part
	// Leaves out what a source's first output takes over, which is no larger than the input.
	size int
}

func (c *columns) reset() {
	emptied := func(column abi.Column) abi.Column {
		return abi.Column{Lengths: column.Lengths[:0], Bytes: column.Bytes[:0]}
	}
	h := c.Headers
	*c = columns{Outcome: abi.Outcome{
		Sources:    c.Sources[:0],
		Timestamps: c.Timestamps[:0],
		Keys:       emptied(c.Keys),
		Values:     emptied(c.Values),
		Headers:    abi.Headers{Counts: h.Counts[:0], Names: emptied(h.Names), Values: emptied(h.Values)},
		Routes:     c.Routes[:0],
		Partitions: c.Partitions[:0],
	}}
}

func (c *columns) accept(source *Record, drafts []draft) {
	batch := source.input.batch
	for i := range drafts {
		d := &drafts[i]
		if i > 0 {
			c.size += entryBytes + len(source.Key) + len(source.Value)
			for _, header := range source.Headers {
				c.size += entryBytes + len(header.Name) + len(header.Value)
			}
		}
		c.changed |= d.changed
		c.Sources = append(c.Sources, uint32(source.index))
		c.push(&c.Keys, d.changed&keyPart != 0, d.key)
		c.push(&c.Values, d.changed&valuePart != 0, d.value)
		c.Headers.Counts = append(c.Headers.Counts, choose(d, headersPart, int32(len(d.headers)), unchanged))
		for _, header := range d.headers {
			c.size += entryBytes
			c.push(&c.Headers.Names, true, header.Name)
			c.push(&c.Headers.Values, true, header.Value)
			// An empty name can be nil, but is never null.
			c.Headers.Names.Lengths[len(c.Headers.Names.Lengths)-1] = int32(len(header.Name))
		}
		c.Timestamps = append(c.Timestamps, choose(d, timestampPart, d.timestamp, batch.Timestamps[source.index]))
		c.Routes = append(c.Routes, choose(d, routePart, d.route, batch.Routes[source.index]))
		c.Partitions = append(c.Partitions, choose(d, partitionPart, d.partition, unchanged))
	}
}

func choose[T any](d *draft, p part, ifChanged, otherwise T) T {
	if d.changed&p != 0 {
		return ifChanged
	}
	return otherwise
}

func (c *columns) push(column *abi.Column, changed bool, entry []byte) {
	length := int32(len(entry))
	if !changed {
		length = unchanged
	} else if entry == nil {
		length = null
	}
	column.Lengths = append(column.Lengths, length)
	column.Bytes = append(column.Bytes, entry...)
	c.size += len(entry)
}

func (c *columns) reject(source int, message, stackTrace string) {
	c.size += entryBytes + len(message) + len(stackTrace)
	c.Rejections = append(c.Rejections, abi.Rejection{Source: uint32(source), Message: message, StackTrace: stackTrace})
}

func (c *columns) finish(consumed int) *abi.Outcome {
	c.Consumed = uint32(consumed)
	omit(&c.Keys.Lengths, c.changed&keyPart)
	omit(&c.Values.Lengths, c.changed&valuePart)
	omit(&c.Headers.Counts, c.changed&headersPart)
	omit(&c.Timestamps, c.changed&timestampPart)
	omit(&c.Routes, c.changed&routePart)
	omit(&c.Partitions, c.changed&partitionPart)
	return &c.Outcome
}

// omit empties a column in which nothing changed.
func omit[T any](column *[]T, changed part) {
	if changed == 0 {
		*column = (*column)[:0]
	}
}
