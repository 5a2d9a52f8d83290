package jsonview

import (
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"math"
	"math/bits"
)

const noParent = math.MaxInt32

// node is where a value lies.
type node struct {
	// Its name with the quotes, if it is in an object.
	name, nameEnd int
	start, end    int
	// The node after all that are inside this one.
	next   int
	parent int
	// One more than its index in the changes, or 0.
	change int
}

// scan is one function with few calls, because Go's calls are slow in WebAssembly.
// The open arrays and objects are linked through the nodes, so depth costs no stack.
func (d *Document) scan() bool {
	text, nodes := d.text, d.nodes
	at, count, open, closer := 0, 0, noParent, byte(0)
	for {
		if count == len(nodes) {
			nodes = append(nodes, make([]node, 64+count/2)...)
			d.nodes = nodes
		}
		n := &nodes[count]
		if closer == '}' {
			if at = spaces(text, at); at == len(text) || text[at] != '"' {
				return false
			}
			n.name = at
			if at = plainEnd(text, at+1); at < len(text) && text[at] == '"' {
				at++
			} else if at = stringEnd(text, n.name, &d.hasEscapedNames); at < 0 {
				return false
			}
			n.nameEnd = at
			if at = spaces(text, at); at == len(text) || text[at] != ':' {
				return false
			}
			at++
		}

		if at = spaces(text, at); at == len(text) {
			return false
		}
		n.start, n.parent, n.change = at, open, 0
		count++
		switch first := text[at]; {
		case first == '"':
			if at = plainEnd(text, at+1); at < len(text) && text[at] == '"' {
				at++
			} else {
				at = stringEnd(text, n.start, new(bool))
			}
		case first == '{' || first == '[':
			// Each closing bracket is two past its opening one.
			if at = spaces(text, at+1); at == len(text) || text[at] != first+2 {
				open, closer = count-1, first+2
				continue
			}
			at++
		case first-'1' < 9:
			at = digitsEnd(text, at+1)
			if at < len(text) && (text[at] == '.' || text[at]|0x20 == 'e') {
				at = scalarEnd(text, n.start)
			}
		default:
			at = scalarEnd(text, at)
		}
		if at < 0 {
			return false
		}
		n.end, n.next = at, count

		for {
			if at = spaces(text, at); at == len(text) || open == noParent {
				return at == len(text) && open == noParent
			}
			at++
			if text[at-1] == ',' {
				break
			}
			if text[at-1] != closer {
				return false
			}
			n = &nodes[open]
			n.end, n.next, open = at, count, n.parent
			if open != noParent {
				closer = text[nodes[open].start] + 2
			}
		}
	}
}

func spaces(text []byte, at int) int {
	const white = 1<<' ' | 1<<'\n' | 1<<'\t' | 1<<'\r'
	for at < len(text) && text[at] <= ' ' && uint64(white)>>text[at]&1 != 0 {
		at++
	}
	return at
}

const ones = 0x0101010101010101

// plainEnd stops at a quote, a backslash, a control character or a byte past ASCII, or near the end.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		// Flipping bit 1 puts the quote just above the control characters.
		low, backslash := (word^2*ones)-0x21*ones, (word^'\\'*ones)-ones
		if stops := (low | backslash | word) & (0x80 * ones); stops != 0 {
			return at + bits.TrailingZeros64(stops)>>3
		}
	}
	return at
}

func digitsEnd(text []byte, at int) int {
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// stringEnd takes any string, from its opening quote. It returns -1 if it is not one.
func stringEnd(text []byte, start int, hasEscapes *bool) int {
	isPlain := true
	for at := start + 1; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			if isPlain || jsontext.Value(text[start:at+1]).IsValid() {
				return at + 1
			}
			return -1
		case c == '\\':
			*hasEscapes, isPlain = true, false
			at++
		case c < ' ' || c > '~':
			isPlain = false
		}
	}
	return -1
}

// scalarEnd takes any number, true, false or null. It returns -1 if it is not one.
func scalarEnd(text []byte, at int) int {
	for _, word := range [...]string{"true", "false", "null"} {
		if text[at] == word[0] && string(text[at:min(at+len(word), len(text))]) == word {
			return at + len(word)
		}
	}
	skip := func(either, or byte) bool {
		isThere := at < len(text) && (text[at] == either || text[at] == or)
		if isThere {
			at++
		}
		return isThere
	}
	digits := func() bool {
		start := at
		at = digitsEnd(text, at)
		return at > start
	}
	skip('-', '-')
	if !skip('0', '0') && !digits() || skip('.', '.') && !digits() {
		return -1
	}
	if skip('e', 'E') {
		if skip('+', '-'); !digits() {
			return -1
		}
	}
	return at
}

// syntaxError has the standard library say what is wrong.
func syntaxError(text []byte) error {
	return json.Unmarshal(text, new(jsontext.Value), jsontext.AllowDuplicateNames(true))
}
