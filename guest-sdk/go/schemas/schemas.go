// Package schemas gives schemas from the pipeline's registry.
//
// Each look-up copies the schema's text, so cache what you make of it.
package schemas

import (
	"encoding/binary"
	"errors"
	"fmt"

	"wasmill/internal/abi"
)

// Schema is an entry of the registry.
type Schema = abi.Schema

// Reference names a schema that another one uses.
type Reference = abi.Reference

const prefixBytes = 5

// Require fails if the pipeline has no registry. Call it from the settings' Init method.
func Require() error {
	if !abi.RegistryConfigured() {
		return errors.New("this module needs a schema registry: set --schema-registry, or --schemas for a test")
	}
	return nil
}

func find(lookUp func() *Schema, wanted string, arguments ...any) (*Schema, error) {
	if err := Require(); err != nil {
		return nil, err
	}
	if schema := lookUp(); schema != nil {
		return schema, nil
	}
	return nil, fmt.Errorf("the registry has no "+wanted, arguments...)
}

// ByID returns the schema with this id.
func ByID(id uint32) (*Schema, error) {
	return find(func() *Schema { return abi.SchemaByID(id) }, "schema with id %d", id)
}

// Latest returns the subject's latest schema.
func Latest(subject string) (*Schema, error) {
	return find(func() *Schema { return abi.SchemaBySubject(subject, nil) }, "subject %q", subject)
}

// ByVersion returns one version of a subject, as a [Reference] names it.
func ByVersion(subject string, version uint32) (*Schema, error) {
	lookUp := func() *Schema { return abi.SchemaBySubject(subject, &version) }
	return find(lookUp, "version %d of subject %q", version, subject)
}

// Unframe splits a value in the registry's wire format into its schema id and its payload.
func Unframe(value []byte) (id uint32, payload []byte, err error) {
	if len(value) < prefixBytes {
		return 0, nil, errors.New("the value is shorter than the registry's 5-byte prefix")
	}
	if value[0] != 0 {
		return 0, nil, fmt.Errorf("the value begins with %#02x, not the registry's magic byte 0x00", value[0])
	}
	return binary.BigEndian.Uint32(value[1:]), value[prefixBytes:], nil
}

// Frame returns the prefix that the registry's wire format puts before a payload.
func Frame(id uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{0}, id)
}
