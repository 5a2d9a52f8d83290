//! The one pass over a text, which checks it and notes where each value lies.
//!
//! Each step is compiled twice. The `QUICK` form takes the usual tokens in one loop that calls
//! nothing, which lets the sandbox's compiler keep its state in registers. A step that it gives up
//! on changes nothing, and the full form takes that one.

use super::{
    lanes,
    node::Node,
    tokens::{self, expect, spaces},
};

#[derive(Default)]
pub struct Tape {
    /// Never shortened: what lies past the outermost value's nodes is left over from earlier texts.
    pub nodes: Vec<Node>,
    pub escapes: Escapes,
}

/// Whether any string has an escape.
#[derive(Clone, Copy, Default)]
pub struct Escapes {
    pub in_names: bool,
    pub in_values: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Value,
    Separator,
    /// The outermost value has ended.
    End,
    /// No more is wanted.
    Stop,
}

/// The open arrays and objects are linked through the tape, so depth costs no stack.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    count: usize,
    /// The innermost open array or object, and its closing bracket; 0 if there is none.
    open: usize,
    closer: u8,
    /// The node that ended last.
    latest: usize,
}

impl Tape {
    /// Stops after the first outermost field that `is_last_wanted` accepts, which is also told
    /// whether names may have escapes.
    /// An error is the place of the first wrong byte.
    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    pub fn scan(
        &mut self,
        text: &[u8],
        mut is_last_wanted: impl FnMut(&Node, bool) -> bool,
    ) -> Result<(), usize> {
        assert!(u32::try_from(text.len()).is_ok(), "a JSON text must be under 4 GiB");
        self.escapes = Escapes::default();
        let mut cursor = Cursor { text, rest: text, count: 0, open: 0, closer: 0, latest: 0 };
        let mut step = Step::Value;
        loop {
            step = match step {
                Step::Value => match cursor.quick_steps(self, &mut is_last_wanted) {
                    Step::Value => {
                        if cursor.count == self.nodes.len() {
                            self.nodes.resize(64 + cursor.count * 3 / 2, Node::default());
                        }
                        cursor.value::<false>(&mut self.nodes, &mut self.escapes)
                    }
                    step => Ok(step),
                },
                Step::Separator => {
                    cursor.separator::<false>(&mut self.nodes, self.escapes, &mut is_last_wanted)
                }
                Step::End => match spaces::<false>(cursor.rest) {
                    Ok([]) => return Ok(()),
                    rest => rest.and_then(|rest| Err(rest.len())),
                },
                Step::Stop => {
                    (self.nodes[0].end, self.nodes[0].inside) =
                        (cursor.at(), cursor.count as u32 - 1);
                    return Ok(());
                }
            }
            .map_err(|left| text.len() - left)?;
        }
    }
}

impl Cursor<'_> {
    /// Begins at a value, and returns the first step that it did not take.
    #[inline(never)]
    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    fn quick_steps(
        &mut self,
        tape: &mut Tape,
        is_last_wanted: &mut impl FnMut(&Node, bool) -> bool,
    ) -> Step {
        let (mut cursor, nodes, mut escapes) = (*self, &mut tape.nodes[..], tape.escapes);
        // Comparing an escaped name takes a call.
        let step = if escapes.in_names {
            Step::Value
        } else {
            escapes.in_names = false;
            loop {
                match cursor.value::<true>(nodes, &mut escapes) {
                    Ok(Step::Value) => continue,
                    Ok(_) => {}
                    Err(_) => break Step::Value,
                }
                let mut step = cursor.separator::<true>(nodes, escapes, is_last_wanted);
                if step == Ok(Step::Separator) {
                    step = cursor.separator::<true>(nodes, escapes, is_last_wanted);
                }
                if step != Ok(Step::Value) {
                    break step.unwrap_or(Step::Separator);
                }
            }
        };
        *self = cursor;
        step
    }

    #[inline(always)]
    fn at(&self) -> u32 {
        self.place(self.rest)
    }

    #[inline(always)]
    fn place(&self, rest: &[u8]) -> u32 {
        (self.text.len() - rest.len()) as u32
    }

    /// A scalar or an opening bracket, after its name if it has one.
    #[inline(always)]
    fn value<const QUICK: bool>(
        &mut self,
        nodes: &mut [Node],
        escapes: &mut Escapes,
    ) -> Result<Step, usize> {
        let node = nodes.get_mut(self.count).ok_or(0_usize)?;
        let mut rest = self.rest;
        if self.closer == b'}' {
            if QUICK && let Some((name_len, len)) = tokens::short_field(rest) {
                let (at, name_len) = (self.at(), name_len as u32);
                (self.rest, self.latest) = (&rest[len..], self.count);
                self.count += 1;
                *node = Node {
                    name_head: lanes::head(&rest[1..]),
                    name_start: at + 1,
                    name_len,
                    start: at + name_len + 3,
                    end: at + len as u32,
                    inside: 0,
                    first: rest[name_len as usize + 3],
                };
                return Ok(Step::Separator);
            }
            let name = expect::<QUICK>(rest, b'"')?;
            rest = tokens::string::<QUICK>(name, &mut escapes.in_names)?;
            (node.name_head, node.name_start) = (lanes::head(name), self.place(name));
            node.name_len = (name.len() - rest.len() - 1) as u32;
            rest = expect::<QUICK>(rest, b':')?;
        } else {
            (node.name_start, node.name_len) = (0, 0);
        }

        rest = spaces::<QUICK>(rest)?;
        (node.start, node.first) = (self.place(rest), *rest.first().ok_or(0_usize)?);
        self.rest = match rest {
            [b'"', rest @ ..] => tokens::string::<QUICK>(rest, &mut escapes.in_values)?,
            [opener @ (b'{' | b'['), rest @ ..] => {
                // Each closing bracket is two past its opening one.
                let (closer, rest) = (opener + 2, spaces::<QUICK>(rest)?);
                let Some(rest) = rest.strip_prefix(&[closer]) else {
                    (node.end, node.inside) = (self.closer.into(), self.open as u32);
                    (self.rest, self.open, self.closer) = (rest, self.count, closer);
                    self.count += 1;
                    return Ok(Step::Value);
                };
                rest
            }
            _ => tokens::scalar::<QUICK>(rest)?,
        };
        self.latest = self.count;
        self.count += 1;
        (node.end, node.inside) = (self.at(), 0);
        Ok(Step::Separator)
    }

    /// A comma or a closing bracket.
    #[inline(always)]
    fn separator<const QUICK: bool>(
        &mut self,
        nodes: &mut [Node],
        escapes: Escapes,
        is_last_wanted: &mut impl FnMut(&Node, bool) -> bool,
    ) -> Result<Step, usize> {
        if self.closer == 0 {
            return Ok(Step::End);
        }
        if let [b',', rest @ ..] = self.rest {
            self.rest = rest;
            let is_done = self.open == 0
                && self.closer == b'}'
                && nodes
                    .get(self.latest)
                    .is_some_and(|node| is_last_wanted(node, escapes.in_names));
            return Ok(if is_done { Step::Stop } else { Step::Value });
        }
        let node = nodes.get_mut(self.open).ok_or(0_usize)?;
        match expect::<QUICK>(self.rest, self.closer) {
            Ok(rest) => {
                (self.rest, self.latest) = (rest, self.open);
                (self.closer, self.open) = (node.end as u8, node.inside as usize);
                (node.end, node.inside) = (self.at(), (self.count - self.latest - 1) as u32);
            }
            // White space, which a comma may yet follow.
            Err(left) if !QUICK && left < self.rest.len() => {
                self.rest = &self.rest[self.rest.len() - left..];
            }
            Err(left) => return Err(left),
        }
        Ok(Step::Separator)
    }
}
