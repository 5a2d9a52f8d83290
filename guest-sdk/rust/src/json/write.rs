//! Quick ways to append JSON tokens, for a deserializer that writes its own text.
//!
//! A copy of varying length is a call out of the sandbox, so these write a fixed length and then
//! cut it back.

use std::io;

use serde::Serialize;
use serde_json::{Serializer, ser::Formatter};

use super::{ToJson, lanes};
use crate::Result;

/// Appends the first `len` bytes.
#[inline(always)]
pub fn prefix<const N: usize>(json: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = json.len() + len;
    json.extend_from_slice(bytes);
    json.truncate(end);
}

/// Appends a string, quoted and escaped. Fails if it is not UTF-8.
#[inline]
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn string(json: &mut Vec<u8>, text: &[u8]) -> Result {
    json.push(b'"');
    escaped(json, text)?;
    json.push(b'"');
    Ok(())
}

/// One string made of several, with no allocation: `email.set(concat([name, "@", domain]))`.
pub fn concat<const N: usize>(parts: [&str; N]) -> impl ToJson {
    Concat(parts)
}

struct Concat<'a, const N: usize>([&'a str; N]);

impl<const N: usize> ToJson for Concat<'_, N> {
    #[inline]
    fn write_json(&self, json: &mut Vec<u8>) -> Result {
        strings(json, &self.0)
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn strings(json: &mut Vec<u8>, parts: &[&str]) -> Result {
    json.push(b'"');
    for part in parts {
        escaped(json, part.as_bytes())?;
    }
    json.push(b'"');
    Ok(())
}

#[inline(always)]
fn escaped(json: &mut Vec<u8>, text: &[u8]) -> Result {
    let Some(padded) = lanes::short_and_plain(text) else { return long_or_rich(json, text) };
    prefix::<32>(json, bytemuck::cast_ref(&padded), text.len());
    Ok(())
}

#[inline(never)]
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn long_or_rich(json: &mut Vec<u8>, text: &[u8]) -> Result {
    if lanes::skip_plain::<false>(text) == Some(&[]) {
        json.extend_from_slice(text);
    } else {
        str::from_utf8(text)?.serialize(&mut Serializer::with_formatter(json, NoQuotes))?;
    }
    Ok(())
}

struct NoQuotes;

impl Formatter for NoQuotes {
    fn begin_string<W: io::Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }

    fn end_string<W: io::Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }
}

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Appends an integer.
#[inline]
pub fn integer(json: &mut Vec<u8>, number: i64) {
    if (0..EIGHT_DIGITS as i64).contains(&number) {
        leading_digits(json, number as u64);
    } else {
        long_integer(json, number);
    }
}

#[inline(never)]
fn long_integer(json: &mut Vec<u8>, number: i64) {
    if number < 0 {
        json.push(b'-');
    }
    let (high, low) = (number.unsigned_abs() / EIGHT_DIGITS, number.unsigned_abs() % EIGHT_DIGITS);
    if high == 0 {
        leading_digits(json, low);
    } else {
        integer(json, high as i64);
        json.extend_from_slice(&(digits(low) | ZEROS).to_le_bytes());
    }
}

#[inline(always)]
fn leading_digits(json: &mut Vec<u8>, number: u64) {
    let digits = digits(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    prefix(json, &((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
}

/// The eight digits of a number below 10^8, one in each byte, the first in the lowest.
#[inline(always)]
fn digits(number: u64) -> u64 {
    // Halves the digits three times; the multiplications divide every part at once.
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 5243) >> 19) & 0x0000_007F_0000_007F;
    let pairs = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((pairs - tens * 10) << 8)
}
