// Package abi is the component model's canonical ABI for the interface in wit/, and the only
// code that uses package unsafe.
package abi

import "unsafe"

// The host allocates through cabi_realloc, which must not call back into the host. Go's allocator
// can start the collector, which reads the clock, and that traps. So the host writes into a zone
// outside Go's heap, from which each value is copied as soon as Go runs again.
var zone struct {
	start, next, end uintptr
	// What has been handed out since the last reset, here and in outgrown zones.
	used uintptr
}

const (
	pageBytes    = 64 << 10
	minZoneBytes = 4 * pageBytes
)

// sbrk takes memory from the end of the linear memory with the runtime's knowledge.
//
//go:linkname sbrk runtime.sbrk
func sbrk(size uintptr) unsafe.Pointer

// The WASI adapter allocated its stack and state while the runtime started, and keeps them.
func init() {
	zone.start, zone.used = zone.next, 0
}

// Growing the stack would enter the scheduler, hence nosplit.
//
//go:wasmexport cabi_realloc
//go:nosplit
func realloc(old, oldSize, alignment, size uint32) uint32 {
	align := uintptr(alignment) - 1
	at := (zone.next + align) &^ align
	zone.used += uintptr(size) + align
	if zone.end == 0 || at+uintptr(size) > zone.end {
		// An outgrown zone is lost, so each is half as large again as the call that needed it.
		capacity := max(zone.used+zone.used/2, minZoneBytes)
		at = uintptr(sbrk(capacity))
		if at == 0 {
			panic("out of memory")
		}
		zone.start, zone.end = at, at+capacity
	}
	zone.next = at + uintptr(size)
	for i := range min(oldSize, size) {
		*load[byte](uint32(at) + i) = *load[byte](old + i)
	}
	return uint32(at)
}

func resetZone() {
	zone.next, zone.used = zone.start, 0
}

// SAFETY: the address is one that realloc gave the host, outside the collector's heap.
//
//go:nosplit
func load[T any](address uint32) *T {
	return (*T)(unsafe.Add(nil, address))
}
