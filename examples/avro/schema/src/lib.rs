//! An Avro schema with its references resolved, in the form that the `avro` and `json-to-avro`
//! modules walk.

mod compile;

/// Deeper nesting, which only a recursive schema allows, would exhaust the stack.
pub const MAX_DEPTH: usize = 200;
/// Of a decimal. Converting one takes time that grows with the square of its length.
pub const MAX_DIGITS: usize = 1000;

pub struct Schema {
    pub root: Type,
    /// Kept apart from the types, because a record may contain itself.
    pub records: Vec<Vec<Field>>,
}

pub struct Field {
    pub name: String,
    /// `,"name":` for JSON, or `"name":` in the first field, and then padding to 32 bytes.
    pub label: Vec<u8>,
    pub label_len: usize,
    pub kind: Type,
    /// As JSON, in the form that a schema writes it.
    pub default: Option<String>,
}

#[derive(Clone)]
#[repr(u8)]
pub enum Type {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    /// `bytes`, or with a size `fixed`.
    Binary(Option<usize>, Meaning),
    Time(Clock, Unit),
    Enum(Vec<String>),
    Array(Box<Type>),
    Map(Box<Type>),
    Union(Vec<Type>),
    /// An index into [`Schema::records`].
    Record(usize),
}

/// The logical type of some bytes.
#[derive(Clone, Copy)]
pub enum Meaning {
    Opaque,
    Decimal { precision: usize, scale: u32 },
    BigDecimal,
    Uuid,
    Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    Date,
    TimeOfDay,
    Utc,
    Local,
}

/// Its value is its length in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
#[repr(i64)]
pub enum Unit {
    Days = 86_400_000_000_000,
    Millis = 1_000_000,
    Micros = 1_000,
    Nanos = 1,
}

impl Unit {
    /// Whether a time in this unit is an `int`, not a `long`.
    pub fn is_int(self, clock: Clock) -> bool {
        self == Self::Days || (self, clock) == (Self::Millis, Clock::TimeOfDay)
    }
}
