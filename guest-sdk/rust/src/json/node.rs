//! What the scan notes about each value.

use std::borrow::Cow;

use super::{lanes, read::unescape};
use crate::Result;

/// One value. Those inside it follow it on the tape, in order.
#[derive(Clone, Copy, Default)]
pub struct Node {
    /// Eight bytes of the text from `name_start` on, which tell most names apart.
    pub name_head: u64,
    /// Of its name, between the quotes, if it is in an object; else both are 0.
    pub name_start: u32,
    pub name_len: u32,
    pub start: u32,
    /// While an array or object is open: the bracket that closes its parent.
    pub end: u32,
    /// How many nodes are inside it, at any depth. While it is open: its parent.
    pub inside: u32,
    /// The value's first byte, which tells its type.
    pub first: u8,
}

impl Node {
    #[inline]
    pub fn bytes<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.start as usize..self.end as usize]
    }

    /// Always inlined, so that a literal `name` is compared as a number.
    #[inline(always)]
    pub fn is_named(&self, name: &str, text: &[u8], may_be_escaped: bool) -> bool {
        if may_be_escaped {
            return self.unescapes_to(name, text);
        }
        let name = name.as_bytes();
        let head_bits = u64::MAX.unbounded_shr(64 - 8 * name.len().min(8) as u32);
        self.name_head & head_bits == lanes::head(name)
            && self.name_len as usize == name.len()
            && (name.len() <= 8
                || text.get(self.name_start as usize..).is_some_and(|text| text.starts_with(name)))
    }

    #[cold]
    #[inline(never)]
    fn unescapes_to(&self, name: &str, text: &[u8]) -> bool {
        // Escapes only make a name longer.
        self.name_len as usize >= name.len() && self.name(text).is_ok_and(|found| found == name)
    }

    pub fn name<'a>(&self, text: &'a [u8]) -> Result<Cow<'a, str>> {
        let start = self.name_start as usize;
        unescape(&text[start - 1..=start + self.name_len as usize], true)
    }
}

/// The first nodes of `inside` that are not inside one another, each with those inside it.
#[inline]
pub fn children(mut inside: &[Node]) -> impl Iterator<Item = (&Node, &[Node])> + Clone {
    std::iter::from_fn(move || {
        let node = inside.split_off_first()?;
        Some((node, inside.split_off(..node.inside as usize)?))
    })
}
