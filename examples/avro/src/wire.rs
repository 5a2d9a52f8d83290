//! Reads the primitives of Avro's binary encoding from the front of a payload.

use wasmill_sdk::{Error, prelude::*};

pub struct Wire<'a>(pub &'a [u8]);

impl<'a> Wire<'a> {
    #[inline(always)]
    pub fn long(&mut self) -> Result<i64> {
        let (zigzag, rest) = match *self.0 {
            [low @ 0..0x80, ref rest @ ..] => (u64::from(low), rest),
            [low, high @ 0..0x80, ref rest @ ..] => {
                (u64::from(low & 0x7F) | u64::from(high) << 7, rest)
            }
            _ => long_varint(self.0)?,
        };
        self.0 = rest;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    #[inline(always)]
    pub fn int(&mut self) -> Result<i64> {
        let number = self.long()?;
        ensure!(i32::try_from(number).is_ok(), "an int is out of range");
        Ok(number)
    }

    /// One of `choices`, by its index.
    #[inline(always)]
    pub fn choice<'c, T>(&mut self, choices: &'c [T]) -> Result<&'c T> {
        let choice = usize::try_from(self.long()?).ok().and_then(|index| choices.get(index));
        choice.context("the index of a union or an enum is out of range")
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = usize::try_from(self.long()?).map_err(|_| anyhow!("a length is out of range"))?;
        self.fixed(len)
    }

    #[inline(always)]
    pub fn fixed(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(truncated)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.fixed(N)?.try_into()?)
    }

    /// How many items the next block of an array or a map has; 0 ends it.
    #[inline(always)]
    pub fn block(&mut self) -> Result<u64> {
        let count = self.long()?;
        if count < 0 {
            // The block's size, for a reader that would skip it.
            self.long()?;
        }
        Ok(count.unsigned_abs())
    }
}

#[inline(never)]
fn long_varint(bytes: &[u8]) -> Result<(u64, &[u8])> {
    let mut number = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        ensure!(index < 9 || byte < 2, "a number has more than 64 bits");
        number |= u64::from(byte & 0x7F) << (7 * index);
        if byte < 0x80 {
            return Ok((number, &bytes[index + 1..]));
        }
    }
    Err(truncated())
}

#[cold]
fn truncated() -> Error {
    anyhow!("the payload ends too soon")
}
