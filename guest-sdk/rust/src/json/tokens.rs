//! Checks one token, and returns the text after it.
//!
//! With `QUICK` there is no loop and no call, and an error only means that the token needs one.

use super::lanes;

/// An error is the number of bytes from the first wrong one to the end.
pub type Rest<'a> = Result<&'a [u8], usize>;

#[inline(always)]
pub fn spaces<const QUICK: bool>(text: &[u8]) -> Rest<'_> {
    match text {
        [b'!'..=0xFF, ..] | [] => Ok(text),
        [b' ', rest @ ..] if matches!(rest, [b'!'..=0xFF, ..]) => Ok(rest),
        _ => lanes::skip_spaces::<QUICK>(text).ok_or(0),
    }
}

/// `wanted`, which white space may come before.
#[inline(always)]
pub fn expect<const QUICK: bool>(text: &[u8], wanted: u8) -> Rest<'_> {
    if let Some(rest) = text.strip_prefix(&[wanted]) {
        return Ok(rest);
    }
    std::hint::cold_path();
    let text = spaces::<QUICK>(text)?;
    text.strip_prefix(&[wanted]).ok_or(text.len())
}

/// A string whose opening quote has been read.
#[inline(always)]
pub fn string<'a, const QUICK: bool>(text: &'a [u8], has_escapes: &mut bool) -> Rest<'a> {
    match lanes::skip_plain::<QUICK>(text).ok_or(0_usize)? {
        [b'"', rest @ ..] => Ok(rest),
        _ if QUICK => Err(0),
        rest => rich_string(rest, has_escapes),
    }
}

#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
fn rich_string<'a>(mut text: &'a [u8], has_escapes: &mut bool) -> Rest<'a> {
    loop {
        *has_escapes |= text.starts_with(b"\\");
        text = match text {
            [b'"', rest @ ..] => return Ok(rest),
            [b'\\', b'u', a, b, c, d, rest @ ..]
                if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) =>
            {
                rest
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..]
            // The well-formed sequences of UTF-8.
            | [0xC2..=0xDF, 0x80..=0xBF, rest @ ..]
            | [0xE0, 0xA0..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xE1..=0xEC | 0xEE | 0xEF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xED, 0x80..=0x9F, 0x80..=0xBF, rest @ ..]
            | [0xF0, 0x90..=0xBF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xF1..=0xF3, 0x80..=0xBF, 0x80..=0xBF, 0x80..=0xBF, rest @ ..]
            | [0xF4, 0x80..=0x8F, 0x80..=0xBF, 0x80..=0xBF, rest @ ..] => rest,
            [b' '..=b'[' | b']'..=0x7F, ..] => lanes::skip_plain::<false>(text).ok_or(0_usize)?,
            _ => return Err(text.len()),
        };
    }
}

/// A number, `true`, `false` or `null`.
#[inline(always)]
pub fn scalar<const QUICK: bool>(text: &[u8]) -> Rest<'_> {
    let mut rest = if let [b'1'..=b'9', ..] = text {
        lanes::skip_digits::<QUICK>(text).ok_or(0_usize)?
    } else {
        if let Some(rest) = (text.strip_prefix(b"true"))
            .or_else(|| text.strip_prefix(b"false"))
            .or_else(|| text.strip_prefix(b"null"))
        {
            return Ok(rest);
        }
        match text.strip_prefix(b"-").unwrap_or(text) {
            [b'0', rest @ ..] => rest,
            unsigned => digits::<QUICK>(unsigned)?,
        }
    };
    if let [b'.', fraction @ ..] = rest {
        rest = digits::<QUICK>(fraction)?;
    }
    match rest {
        [b'e' | b'E', ..] if QUICK => Err(0),
        [b'e' | b'E', b'+' | b'-', exponent @ ..] => digits::<QUICK>(exponent),
        [b'e' | b'E', exponent @ ..] => digits::<QUICK>(exponent),
        _ => Ok(rest),
    }
}

/// One or more.
#[inline(always)]
fn digits<const QUICK: bool>(text: &[u8]) -> Rest<'_> {
    lanes::skip_digits::<QUICK>(text).filter(|rest| rest.len() < text.len()).ok_or(text.len())
}

/// The lengths of the name, and of all of `"name":"text"` or `"name":123`, if it is short and plain.
///
/// Token by token, each load would wait for the one before. Here both ends come from one.
#[inline(always)]
pub fn short_field(text: &[u8]) -> Option<(usize, usize)> {
    let [b'"', window @ ..] = text.first_chunk::<36>()? else { return None };
    let masked = window.as_chunks().0.first_chunk()?;
    let stops = lanes::not_plain(masked);
    let name = stops.trailing_zeros() as usize;
    if name > 28 || window[name..name + 2] != *b"\":" {
        return None;
    }
    let value = name + 2;
    if window[value] == b'"' {
        let others = stops & (stops - 1);
        let end = (others & others.wrapping_sub(1)).trailing_zeros() as usize;
        (window[end] == b'"').then_some((name, end + 2))
    } else {
        let end = (lanes::not_digit(masked) & u32::MAX << value).trailing_zeros() as usize;
        (matches!(window[value], b'1'..=b'9') && (window[end] == b',' || window[end] == b'}'))
            .then_some((name, end + 1))
    }
}
