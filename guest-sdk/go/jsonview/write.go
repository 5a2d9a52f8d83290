package jsonview

// AppendTo appends the value's text, with the edits in it.
func (v Value) AppendTo(out []byte) []byte {
	d := v.d
	if !v.Exists() || d.nodes[v.at].change == 0 {
		return append(out, v.Raw()...)
	}
	n := &d.nodes[v.at]
	change := &d.changes[n.change-1]
	if change.replacement != nil {
		return append(out, change.replacement...)
	}
	opener := d.text[n.start]
	if opener != '{' && opener != '[' {
		return append(out, v.Raw()...)
	}

	// Each member ends in a comma, and the last comma becomes the closing bracket.
	out = append(out, opener)
	empty := len(out)
	for at := v.at + 1; at < n.next; at = d.nodes[at].next {
		member := &d.nodes[at]
		start := member.start
		if opener == '{' {
			start = member.name
		}
		if member.change == 0 {
			for member.next < n.next && d.nodes[member.next].change == 0 {
				at = member.next
				member = &d.nodes[at]
			}
			out = append(append(out, d.text[start:member.end]...), ',')
		} else if !d.changes[member.change-1].isRemoved {
			out = append(out, d.text[start:member.start]...)
			out = append(Value{d, at}.AppendTo(out), ',')
		}
	}
	for at := change.firstAdded; at != 0; at = d.additions[at-1].next {
		if text := d.additions[at-1].text; text != nil {
			out = append(append(out, text...), ',')
		}
	}
	return append(out[:max(empty, len(out)-1)], opener+2)
}

// MarshalJSON lets a Value be part of what encoding/json writes.
func (v Value) MarshalJSON() ([]byte, error) {
	return v.AppendTo(nil), v.d.err
}
