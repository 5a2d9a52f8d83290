//! Skips a run of like bytes, sixteen at a time.
//!
//! SIMD is turned on function by function, so a module gets it with no compiler flag.
//! With `QUICK`, a run that is long or near the end of the text gives `None`.
#![allow(clippy::redundant_closure, reason = "a function with a target feature is not an `Fn`")]

/// Skips the bytes that need no care in a string: all but a quote, a backslash, a control
/// character and a byte past ASCII.
#[inline]
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn skip_plain<const QUICK: bool>(text: &[u8]) -> Option<&[u8]> {
    skip::<QUICK>(text, 3, |chunk| masks::not_plain(chunk))
}

#[inline]
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn skip_digits<const QUICK: bool>(text: &[u8]) -> Option<&[u8]> {
    skip::<QUICK>(text, 1, |chunk| masks::not_digit(chunk))
}

#[inline]
#[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
pub fn skip_spaces<const QUICK: bool>(text: &[u8]) -> Option<&[u8]> {
    skip::<QUICK>(text, 1, |chunk| masks::not_space(chunk))
}

/// Sets bit n if byte n would end [`skip_plain`].
#[inline(always)]
pub fn not_plain([low, high]: &[[u8; 16]; 2]) -> u32 {
    u32::from(masks::not_plain(low)) | u32::from(masks::not_plain(high)) << 16
}

#[inline(always)]
pub fn not_digit([low, high]: &[[u8; 16]; 2]) -> u32 {
    u32::from(masks::not_digit(low)) | u32::from(masks::not_digit(high)) << 16
}

/// A text of at most 32 plain bytes, padded with zeros.
#[inline(always)]
pub fn short_and_plain(text: &[u8]) -> Option<[[u8; 16]; 2]> {
    let chunks = match text.split_first_chunk() {
        None => [padded(text), [0; 16]],
        Some((&first, rest)) if rest.len() <= 16 => [first, padded(rest)],
        Some(_) => return None,
    };
    (not_plain(&chunks).trailing_zeros() as usize == text.len()).then_some(chunks)
}

#[inline(always)]
fn skip<const QUICK: bool>(
    mut text: &[u8],
    quick_chunks: usize,
    ends: impl Fn(&[u8; 16]) -> u16,
) -> Option<&[u8]> {
    for _ in 0..if QUICK { quick_chunks } else { usize::MAX } {
        let Some((chunk, rest)) = text.split_first_chunk() else { break };
        let mask = ends(chunk);
        if mask != 0 {
            return Some(&text[mask.trailing_zeros() as usize..]);
        }
        text = rest;
    }
    if QUICK {
        return None;
    }
    // Zeros end every kind of run.
    Some(&text[ends(&padded(text)).trailing_zeros() as usize..])
}

#[inline(always)]
fn padded(text: &[u8]) -> [u8; 16] {
    bytemuck::cast([head(text).to_le(), head(text.get(8..).unwrap_or_default()).to_le()])
}

/// The first eight bytes, padded with zeros. It takes overlapping reads, because a copy of
/// varying length is a call out of the sandbox.
#[inline(always)]
pub fn head(text: &[u8]) -> u64 {
    if let Some(&first) = text.first_chunk() {
        u64::from_le_bytes(first)
    } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
        let (first, last) = (u32::from_le_bytes(first), u32::from_le_bytes(last));
        u64::from(first) | u64::from(last) << (8 * (text.len() - 4))
    } else {
        let byte = |at: usize| u64::from(text.get(at).copied().unwrap_or(0)) << (8 * at);
        byte(0) | byte(1) | byte(2)
    }
}

/// Each sets bit n if byte n ends the run.
#[cfg(target_arch = "wasm32")]
mod masks {
    use std::arch::wasm32::*;

    #[inline]
    #[target_feature(enable = "simd128")]
    pub fn not_plain(chunk: &[u8; 16]) -> u16 {
        let bytes: v128 = bytemuck::cast(*chunk);
        // Flipping bit 1 puts the quote just above the control characters. Bytes past ASCII are
        // negative, so one signed comparison finds all three.
        let low = i8x16_lt(v128_xor(bytes, u8x16_splat(2)), i8x16_splat(0x21));
        u8x16_bitmask(v128_or(low, u8x16_eq(bytes, u8x16_splat(b'\\'))))
    }

    #[inline]
    #[target_feature(enable = "simd128")]
    pub fn not_digit(chunk: &[u8; 16]) -> u16 {
        // Moves the digits to the bottom of the signed range.
        let moved = u8x16_add(bytemuck::cast(*chunk), u8x16_splat(0x80 - b'0'));
        u8x16_bitmask(i8x16_gt(moved, i8x16_splat(i8::MIN + 9)))
    }

    #[inline]
    #[target_feature(enable = "simd128")]
    pub fn not_space(chunk: &[u8; 16]) -> u16 {
        let is = |byte| u8x16_eq(bytemuck::cast(*chunk), u8x16_splat(byte));
        !u8x16_bitmask(v128_or(v128_or(is(b' '), is(b'\n')), v128_or(is(b'\t'), is(b'\r'))))
    }
}

/// The same for a module's own unit tests, which run outside the sandbox.
#[cfg(not(target_arch = "wasm32"))]
mod masks {
    fn mask(chunk: &[u8; 16], ends: impl Fn(u8) -> bool) -> u16 {
        chunk.iter().rev().fold(0, |mask, &byte| mask << 1 | u16::from(ends(byte)))
    }

    pub fn not_plain(chunk: &[u8; 16]) -> u16 {
        mask(chunk, |byte| matches!(byte, ..b' ' | b'"' | b'\\' | 0x80..))
    }

    pub fn not_digit(chunk: &[u8; 16]) -> u16 {
        mask(chunk, |byte| !byte.is_ascii_digit())
    }

    pub fn not_space(chunk: &[u8; 16]) -> u16 {
        mask(chunk, |byte| !b" \n\t\r".contains(&byte))
    }
}
