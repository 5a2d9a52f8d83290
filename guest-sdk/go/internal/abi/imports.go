package abi

import (
	"strings"
	"unsafe"
)

// Checkpoint tells the host of progress, and returns how many inputs may follow.
//
//go:wasmimport wasmill:module/host@0.1.0 checkpoint
func Checkpoint(next uint32) uint32

//go:wasmimport wasmill:module/host@0.1.0 routes
func routes(result unsafe.Pointer)

// LogEnabled takes 0 for debug up to 3 for error.
//
//go:wasmimport wasmill:module/log@0.1.0 enabled
func LogEnabled(level uint32) bool

//go:wasmimport wasmill:module/log@0.1.0 write
func logWrite(level uint32, hasSource bool, source uint32, message string)

// RegistryConfigured reports whether the pipeline has a schema registry.
//
//go:wasmimport wasmill:module/schemas@0.1.0 configured
func RegistryConfigured() bool

//go:wasmimport wasmill:module/schemas@0.1.0 by-id
func schemaByID(id uint32, result unsafe.Pointer)

//go:wasmimport wasmill:module/schemas@0.1.0 by-subject
func schemaBySubject(subject string, hasVersion bool, version uint32, result unsafe.Pointer)

// Route is a place that outputs can go.
type Route struct {
	// Name is empty for the sink.
	Name string
	// Topic is empty for stdout.
	Topic string
}

// Schema is an entry of the registry.
type Schema struct {
	ID uint32
	// Format is the registry's word: AVRO, PROTOBUF or JSON.
	Format     string
	Text       string
	References []Reference
}

// Reference names a schema that another one uses.
type Reference struct {
	Name, Subject string
	Version       uint32
}

// Routes lists the pipeline's routes; the first is the sink.
func Routes() []Route {
	defer resetZone()
	var result list[route]
	routes(unsafe.Pointer(&result))
	var all []Route
	for _, r := range result.view() {
		all = append(all, Route{Name: text(r.name), Topic: text(r.topic.orZero())})
	}
	return all
}

// Log writes a message about the input at source, or about none if that is negative.
func Log(level uint32, source int, message string) {
	logWrite(level, source >= 0, uint32(source), validText(message))
}

// SchemaByID returns nil if the registry has no such schema.
func SchemaByID(id uint32) *Schema {
	var result option[schema]
	schemaByID(id, unsafe.Pointer(&result))
	return takeSchema(result)
}

// SchemaBySubject returns the latest schema if version is nil, and nil if there is none.
func SchemaBySubject(subject string, version *uint32) *Schema {
	var result option[schema]
	var number uint32
	if version != nil {
		number = *version
	}
	schemaBySubject(validText(subject), version != nil, number, unsafe.Pointer(&result))
	return takeSchema(result)
}

func takeSchema(result option[schema]) *Schema {
	defer resetZone()
	if !result.some {
		return nil
	}
	s := result.value
	found := &Schema{ID: s.id, Format: text(s.format), Text: text(s.text)}
	for _, r := range s.references.view() {
		found.References = append(found.References, Reference{text(r.name), text(r.subject), r.version})
	}
	return found
}

// validText replaces bytes that are not UTF-8, on which the host would trap.
func validText(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}
