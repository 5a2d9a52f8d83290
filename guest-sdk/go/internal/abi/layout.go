package abi

import (
	"slices"
	"structs"
	"unsafe"
)

// list is a WIT list or string in memory. Go's own pointers are 64 bits wide, even here.
type list[T any] struct {
	_               structs.HostLayout
	address, length uint32
}

// SAFETY: the host wrote length items there. They last until the zone is reset.
func (l list[T]) view() []T {
	if l.length == 0 {
		return nil
	}
	return unsafe.Slice(load[T](l.address), l.length)
}

func (l list[T]) clone() []T {
	return slices.Clone(l.view())
}

func text(l list[byte]) string {
	return string(l.view())
}

// SAFETY: the collector does not move objects; the caller keeps items, which must be on the heap,
// reachable until the host has read them.
func lend[T any](items []T) list[T] {
	if len(items) == 0 {
		return list[T]{}
	}
	address := uintptr(unsafe.Pointer(unsafe.SliceData(items)))
	return list[T]{address: uint32(address), length: uint32(len(items))}
}

// lent keeps what the host is about to read reachable, and off the stack, which can move.
var lent []any

func lendText(s string) list[byte] {
	bytes := []byte(validText(s))
	lent = append(lent, bytes)
	return lend(bytes)
}

func release() {
	clear(lent)
	lent = lent[:0]
}

type option[T any] struct {
	_     structs.HostLayout
	some  bool
	value T
}

func optional[T any](some bool, value T) option[T] {
	return option[T]{some: some, value: value}
}

func (o option[T]) orZero() (value T) {
	if o.some {
		value = o.value
	}
	return value
}

type column struct {
	_       structs.HostLayout
	lengths list[int32]
	bytes   list[byte]
}

type headers struct {
	_             structs.HostLayout
	counts        list[int32]
	names, values column
}

type batch struct {
	_                   structs.HostLayout
	topic               list[byte]
	partition           int32
	timestampType       uint8
	offsets, timestamps list[int64]
	keys, values        column
	headers             headers
	routes              list[uint16]
}

type rejection struct {
	_          structs.HostLayout
	source     uint32
	message    list[byte]
	stackTrace option[list[byte]]
}

type outcome struct {
	_            structs.HostLayout
	consumed     uint32
	sources      list[uint32]
	timestamps   option[list[int64]]
	keys, values option[column]
	headers      option[headers]
	routes       option[list[uint16]]
	partitions   option[list[int32]]
	rejections   list[rejection]
}

type setting struct {
	_          structs.HostLayout
	name, text list[byte]
}

type route struct {
	_     structs.HostLayout
	name  list[byte]
	topic option[list[byte]]
}

type reference struct {
	_             structs.HostLayout
	name, subject list[byte]
	version       uint32
}

type schema struct {
	_            structs.HostLayout
	id           uint32
	format, text list[byte]
	references   list[reference]
}
