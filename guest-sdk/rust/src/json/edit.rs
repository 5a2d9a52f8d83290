//! Edits, which are noted as they come and spliced in when the view is written.

use std::ops::Range;

use serde::Serialize;

use super::{Json, Parser, node::Node, view::Gap, write};
use crate::Result;

/// What can be written as JSON: all that serde can write, and a view with its edits.
pub trait ToJson {
    /// Appends the JSON text.
    fn write_json(&self, bytes: &mut Vec<u8>) -> Result;

    /// The JSON text, if it lies ready.
    #[inline]
    fn as_json(&self) -> Option<&[u8]> {
        None
    }
}

impl<T: Serialize + ?Sized> ToJson for T {
    #[inline]
    fn write_json(&self, bytes: &mut Vec<u8>) -> Result {
        Ok(serde_json::to_writer(bytes, self)?)
    }
}

impl ToJson for Json<'_> {
    #[inline]
    fn write_json(&self, bytes: &mut Vec<u8>) -> Result {
        if !self.exists() {
            return Err(self.mismatch("a value"));
        }
        self.parser.edits.borrow_mut().splice(self.text, self.node, bytes);
        Ok(())
    }

    #[inline]
    fn as_json(&self) -> Option<&[u8]> {
        (self.exists() && self.parser.edits.borrow().list.is_empty()).then(|| self.bytes())
    }
}

impl Json<'_> {
    /// Replaces the value, or adds the missing field at the end of its object.
    ///
    /// [`concat`](super::concat) and `format_args!` make a string with no allocation.
    #[inline(always)]
    pub fn set(self, value: impl ToJson) -> Result {
        match self.gap {
            None => self.parser.note(self.node, Change::Replace, None, Some(value)),
            Some(Gap::Field(name)) if self.node.first == b'{' => {
                self.parser.note(self.node, Change::Append, Some(name), Some(value))
            }
            Some(_) => Err(self.mismatch("a value")),
        }
    }

    /// Adds an item at the end of an array.
    pub fn push(self, value: impl ToJson) -> Result {
        self.must_be(b'[', "an array")?;
        self.parser.note(self.node, Change::Append, None, Some(value))
    }

    /// Removes the value, if there is one, from its object or array.
    pub fn remove(self) {
        match self.gap {
            None => self.parser.remove(self.node),
            Some(Gap::Field(name)) if self.node.first == b'{' => self
                .parser
                .note(self.node, Change::Append, Some(name), None::<()>)
                .expect("a name can always be written"),
            Some(_) => {}
        }
    }
}

impl Parser {
    #[inline]
    fn note(
        &self,
        node: &Node,
        change: Change,
        name: Option<&str>,
        value: Option<impl ToJson>,
    ) -> Result {
        let mut text = self.spare.take();
        text.clear();
        if let Some(name) = name {
            write::string(&mut text, name.as_bytes())?;
            text.push(b':');
        }
        let name_len = text.len();
        value.map(|value| value.write_json(&mut text)).transpose()?;
        self.edits.borrow_mut().add(node, change, &text, name_len);
        self.spare.set(text);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn remove(&self, node: &Node) {
        self.edits.borrow_mut().add(node, Change::Remove, &[], 0);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Replace,
    Remove,
    /// With a name and no value, it only undoes earlier ones of that name.
    Append,
}

struct Edit {
    change: Change,
    /// The start of the value, or the closing bracket that is appended at.
    place: usize,
    old: Range<usize>,
    /// In [`Edits::bytes`]; an appended field's begins with its name.
    new: Range<usize>,
    name_len: usize,
}

#[derive(Default)]
pub struct Edits {
    list: Vec<Edit>,
    /// So many edits from the front are in order of place, and at each place in order of time.
    sorted: usize,
    bytes: Vec<u8>,
}

impl Edits {
    #[inline]
    pub fn clear(&mut self) {
        self.list.clear();
        self.bytes.clear();
        self.sorted = 0;
    }

    #[inline]
    fn add(&mut self, node: &Node, change: Change, text: &[u8], name_len: usize) {
        let (start, end) = (node.start as usize, node.end as usize);
        let (place, old) = match change {
            Change::Append => (end - 1, end - 1..end - 1),
            Change::Remove if node.name_start > 0 => (start, node.name_start as usize - 1..end),
            Change::Remove | Change::Replace => (start, start..end),
        };
        if self.sorted == self.list.len() && self.list.last().is_none_or(|it| it.place <= place) {
            self.sorted += 1;
        }
        let new = self.bytes.len()..self.bytes.len() + text.len();
        self.bytes.extend_from_slice(text);
        self.list.push(Edit { change, place, old, new, name_len });
    }

    /// Touches only what is out of order, so that editing and writing item after item stays linear.
    fn sort(&mut self) {
        let (sorted, rest) = self.list.split_at(self.sorted);
        if let Some(lowest) = rest.iter().map(|edit| edit.place).min() {
            let from = sorted.partition_point(|edit| edit.place <= lowest);
            self.list[from..].sort_by_key(|edit| edit.place);
            self.sorted = self.list.len();
        }
    }

    #[inline(never)]
    fn splice(&mut self, text: &[u8], node: &Node, out: &mut Vec<u8>) {
        self.sort();
        let (start, end) = (node.start as usize, node.end as usize);
        let mut edits = &self.list[self.list.partition_point(|edit| edit.place < start)..];
        // A value that was removed from its parent can still be written elsewhere.
        let counts = |edit: &&Edit| edit.change != Change::Remove || edit.place != start;
        let mut copied = start;
        while let Some(edit) = edits.split_off_first()
            && edit.place < end
        {
            let name = |edit: &Edit| &self.bytes[edit.new.start..][..edit.name_len];
            let mut later = edits.iter().take_while(|it| it.place == edit.place).filter(counts);
            let is_undone = match edit.change {
                Change::Append => edit.name_len > 0 && later.any(|it| name(it) == name(edit)),
                Change::Remove | Change::Replace => later.next().is_some(),
            };
            if is_undone || edit.old.start < copied || !counts(&edit) {
                continue;
            }
            out.extend_from_slice(&text[copied..edit.old.start]);
            copied = edit.old.end;
            match edit.change {
                Change::Remove => copied += drop_one_comma(out, &text[copied..]),
                Change::Append if edit.new.len() == edit.name_len => continue,
                Change::Append if !matches!(out.trim_ascii_end().last(), Some(b'{' | b'[')) => {
                    out.push(b',');
                }
                Change::Append | Change::Replace => {}
            }
            out.extend_from_slice(&self.bytes[edit.new.clone()]);
        }
        out.extend_from_slice(&text[copied..end]);
    }
}

/// Drops the comma after a removed value, by returning how much of `rest` to skip, or else the one
/// before it.
fn drop_one_comma(out: &mut Vec<u8>, rest: &[u8]) -> usize {
    if let [b',', next @ ..] = rest.trim_ascii_start() {
        return rest.len() - next.trim_ascii_start().len();
    }
    if let [before @ .., b','] = out.trim_ascii_end() {
        out.truncate(before.len());
    }
    0
}
