//! Finding one's way in a scanned text.

use std::borrow::Cow;

use super::{
    Parser,
    node::{Node, children},
};
use crate::Result;

/// A value in a JSON text, or a place where there is none.
///
/// Finding a place never fails; reading it does, with its path in the message. Where an object
/// repeats a name the last one counts, as in `serde_json`. Reads see the text as it came, whatever
/// has been edited.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub(super) parser: &'a Parser,
    pub(super) text: &'a [u8],
    /// The value's node or, past a gap, the last node on the way.
    pub(super) node: &'a Node,
    pub(super) inside: &'a [Node],
    pub(super) gap: Option<Gap<'a>>,
}

/// The first step of a path that led nowhere.
#[derive(Clone, Copy)]
pub(super) enum Gap<'a> {
    Field(&'a str),
    /// The path went on beyond this field.
    Parent(&'a str),
    Item(usize),
}

impl<'a> Json<'a> {
    #[inline(always)]
    pub(super) fn root(parser: &'a Parser, text: &'a [u8]) -> Self {
        let (node, inside) = children(&parser.tape.nodes).next().expect("the text was scanned");
        Self { parser, text, node, inside, gap: None }
    }

    /// An object's field.
    #[inline(always)]
    pub fn get(self, name: &'a str) -> Self {
        if !self.is(b'{') {
            std::hint::cold_path();
            return self.past(Gap::Field(name));
        }
        let (mut found, mut is_repeated) = (None, false);
        // This loop calls nothing, and so stays in registers.
        for child in children(self.inside) {
            if child.0.is_named(name, self.text, false) {
                is_repeated = found.replace(child).is_some();
            }
        }
        if is_repeated | self.parser.tape.escapes.in_names {
            found = find_last(self.parser, self.text, self.inside, name);
        }
        match found {
            Some(child) => self.enter(child),
            None => self.past(Gap::Field(name)),
        }
    }

    /// An array's item, found by passing over those before it.
    pub fn at(self, position: usize) -> Self {
        match children(self.inside).nth(position) {
            Some(child) if self.is(b'[') => self.enter(child),
            _ => self.past(Gap::Item(position)),
        }
    }

    /// An array's items.
    #[inline(always)]
    pub fn items(self) -> Result<impl Iterator<Item = Self> + Clone> {
        self.must_be(b'[', "an array")?;
        Ok(children(self.inside).map(move |child| self.enter(child)))
    }

    /// An object's fields, in order and with repeated names. Half of a surrogate pair in a name
    /// is an error.
    pub fn fields(self) -> Result<impl Iterator<Item = (Cow<'a, str>, Self)> + Clone> {
        self.must_be(b'{', "an object")?;
        if self.parser.tape.escapes.in_names {
            children(self.inside).try_for_each(|(node, _)| node.name(self.text).map(drop))?;
        }
        Ok(children(self.inside)
            .map(move |child| (child.0.name(self.text).unwrap_or_default(), self.enter(child))))
    }

    /// How many items or fields it has; 0 if it is neither an array nor an object.
    pub fn count(self) -> usize {
        if self.exists() { children(self.inside).count() } else { 0 }
    }

    /// Whether there is a value here, even `null`.
    #[inline(always)]
    pub fn exists(self) -> bool {
        self.gap.is_none()
    }

    /// `None` if the value is missing or `null`.
    #[inline(always)]
    pub fn optional(self) -> Option<Self> {
        (self.exists() && self.node.first != b'n').then_some(self)
    }

    /// Whether there is a value here, and it begins with this byte.
    #[inline(always)]
    pub(super) fn is(self, first: u8) -> bool {
        self.exists() && self.node.first == first
    }

    #[inline(always)]
    pub(super) fn must_be(self, first: u8, expected: &str) -> Result {
        if self.is(first) { Ok(()) } else { Err(self.mismatch(expected)) }
    }

    #[inline(always)]
    fn enter(self, (node, inside): (&'a Node, &'a [Node])) -> Self {
        Self { node, inside, gap: None, ..self }
    }

    #[inline(always)]
    fn past(self, step: Gap<'a>) -> Self {
        let gap = match self.gap {
            None => step,
            Some(Gap::Field(name)) => Gap::Parent(name),
            Some(gap) => gap,
        };
        Self { gap: Some(gap), ..self }
    }
}

/// Removes the fields that the last one hides, or they would keep what an edit is meant to mask.
#[cold]
#[inline(never)]
fn find_last<'a>(
    parser: &Parser,
    text: &[u8],
    fields: &'a [Node],
    name: &str,
) -> Option<(&'a Node, &'a [Node])> {
    children(fields).filter(|(node, _)| node.is_named(name, text, true)).reduce(|hidden, later| {
        parser.remove(hidden.0);
        later
    })
}
