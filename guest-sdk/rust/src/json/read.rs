//! Decoding a value that has been found.

use std::{borrow::Cow, fmt, str::FromStr};

use anyhow::Context;
use serde::Deserialize;

use super::{Json, explain::path};
use crate::Result;

impl<'a> Json<'a> {
    /// A string, which is borrowed unless it has escapes.
    #[inline(always)]
    pub fn str(self) -> Result<Cow<'a, str>> {
        self.must_be(b'"', "a string")?;
        match unescape(self.bytes(), self.parser.tape.escapes.in_values) {
            Ok(text) => Ok(text),
            Err(_) => Err(self.mismatch("a string of whole characters")),
        }
    }

    /// An integer, exactly.
    #[inline(always)]
    pub fn i64(self) -> Result<i64> {
        match self.small_integer() {
            Some(number) => Ok(number.into()),
            None => self.scalar("a 64-bit integer"),
        }
    }

    /// An integer that is not negative, exactly.
    #[inline(always)]
    pub fn u64(self) -> Result<u64> {
        match self.small_integer() {
            Some(number) => Ok(number.into()),
            None => self.scalar("an unsigned 64-bit integer"),
        }
    }

    /// Any number, as the nearest float.
    pub fn f64(self) -> Result<f64> {
        let number = self.scalar::<f64>("a number")?;
        if number.is_finite() { Ok(number) } else { Err(self.mismatch("a 64-bit float")) }
    }

    /// `true` or `false`.
    pub fn bool(self) -> Result<bool> {
        self.scalar("true or false")
    }

    /// The value as any type that serde can read.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        serde_json::from_str(self.raw()?).with_context(|| path(self.parser, self.text, self.node))
    }

    /// The value's text as it came.
    pub fn raw(self) -> Result<&'a str> {
        if self.exists() {
            Ok(str::from_utf8(self.bytes())?)
        } else {
            Err(self.mismatch("a value"))
        }
    }

    #[inline(always)]
    pub(super) fn bytes(self) -> &'a [u8] {
        self.node.bytes(self.text)
    }

    #[inline(always)]
    fn scalar<T: FromStr>(self, expected: &str) -> Result<T> {
        match from_bytes(self.bytes()) {
            Some(scalar) if self.exists() => Ok(scalar),
            _ => Err(self.mismatch(expected)),
        }
    }

    /// Reads up to eight digits at once, with no loop and no branch on their number.
    #[inline(always)]
    fn small_integer(self) -> Option<u32> {
        let node = self.node;
        let len = node.end - node.start;
        let word = u64::from_le_bytes(*self.text.get(..node.end as usize)?.last_chunk()?);
        if len > 8 || !self.exists() {
            return None;
        }
        let digits = (word ^ 0x3030_3030_3030_3030) & (u64::MAX << (64 - 8 * len));
        // Any value but a plain integer has a byte outside the digits' row of ASCII.
        if digits & 0xF0F0_F0F0_F0F0_F0F0 != 0 {
            return None;
        }
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
    }
}

#[inline(never)]
fn from_bytes<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// The contents of a checked string, given with its quotes.
#[inline]
pub fn unescape(quoted: &[u8], may_be_escaped: bool) -> Result<Cow<'_, str>> {
    let contents = &quoted[1..quoted.len() - 1];
    Ok(if may_be_escaped && contents.contains(&b'\\') {
        Cow::Owned(serde_json::from_slice(quoted)?)
    } else {
        Cow::Borrowed(str::from_utf8(contents)?)
    })
}

/// True for this string alone; a missing value or one of another type is not equal.
impl PartialEq<&str> for Json<'_> {
    #[inline(always)]
    fn eq(&self, other: &&str) -> bool {
        match self.bytes() {
            [b'"', contents @ .., _] if self.exists() => {
                if self.parser.tape.escapes.in_values {
                    unescape(self.bytes(), true).is_ok_and(|found| found == *other)
                } else {
                    contents == other.as_bytes()
                }
            }
            _ => false,
        }
    }
}

/// Shows the value's text as it came.
impl fmt::Debug for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.raw().unwrap_or("(missing)"))
    }
}
