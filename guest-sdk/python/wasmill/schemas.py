"""Schemas from the pipeline's registry.

Each look-up copies the schema's text, so cache what you make of it.
"""

from wit_world.imports import schemas as registry
from wit_world.imports.schemas import Reference, Schema

__all__ = ["Reference", "Schema", "by_id", "by_version", "frame", "latest", "require", "unframe"]

_PREFIX_BYTES = 5


def require() -> None:
    """Fails if the pipeline has no registry. Call it from the settings' `__post_init__`."""
    if not registry.configured():
        raise RuntimeError(
            "this module needs a schema registry: set --schema-registry, or --schemas for a test"
        )


def _found(schema: Schema | None, wanted: str) -> Schema:
    if schema is None:
        raise LookupError(f"the registry has no {wanted}")
    return schema


def _is_u32(number: int) -> bool:
    return 0 <= number < 1 << 32


def by_id(schema_id: int) -> Schema:
    """The schema with this id."""
    require()
    schema = registry.by_id(schema_id) if _is_u32(schema_id) else None
    return _found(schema, f"schema with id {schema_id}")


def latest(subject: str) -> Schema:
    """The subject's latest schema."""
    require()
    return _found(registry.by_subject(subject, None), f'subject "{subject}"')


def by_version(subject: str, version: int) -> Schema:
    """One version of a subject, as a Reference names it."""
    require()
    schema = registry.by_subject(subject, version) if _is_u32(version) else None
    return _found(schema, f'version {version} of subject "{subject}"')


def unframe(value: bytes) -> tuple[int, bytes]:
    """Splits a value in the registry's wire format into its schema id and its payload."""
    if len(value) < _PREFIX_BYTES:
        raise ValueError("the value is shorter than the registry's 5-byte prefix")
    if value[0] != 0:
        raise ValueError(
            f"the value begins with {value[0]:#04x}, not the registry's magic byte 0x00"
        )
    return int.from_bytes(value[1:_PREFIX_BYTES]), value[_PREFIX_BYTES:]


def frame(schema_id: int) -> bytes:
    """The prefix that the registry's wire format puts before a payload."""
    return b"\0" + schema_id.to_bytes(4)
