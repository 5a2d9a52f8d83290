// Package transform makes a program that imports it a transform module.
package transform

import (
	"unsafe"

	"wasmill"
	"wasmill/internal/abi"
)

// Register sets the module's function. Call it from init, since main never runs.
func Register(function wasmill.Func) {
	abi.Module.Function = function
}

//go:wasmexport wasmill:module/transform@0.1.0#init
func initialize(address, length uint32) unsafe.Pointer {
	return abi.Init(address, length)
}

//go:wasmexport wasmill:module/transform@0.1.0#apply
func apply(address uint32) unsafe.Pointer {
	return abi.Apply(address)
}
