//! Error messages, which name places and types but never quote a value: it may be private.

use anyhow::anyhow;

use super::{
    Json, Parser,
    node::{Node, children},
    view::Gap,
};
use crate::Error;

#[cold]
pub fn syntax(text: &[u8], at: usize) -> Error {
    match text.get(at) {
        None => anyhow!("not JSON: the text ends too soon, after {at} bytes"),
        Some(0x80..) if text[at..].utf8_chunks().next().is_some_and(|it| it.valid().is_empty()) => {
            anyhow!("not JSON: invalid UTF-8 at byte {at}")
        }
        Some(byte) => anyhow!("not JSON: unexpected `{}` at byte {at}", byte.escape_ascii()),
    }
}

impl Json<'_> {
    /// An error like `$.qty is a string, not EXPECTED`, or `$.qty is missing`.
    #[inline(always)]
    pub fn mismatch(self, expected: &str) -> Error {
        // Passed in parts, so that the caller's view can stay in registers.
        let (name, position) = match self.gap {
            None => (None, None),
            Some(Gap::Field(name) | Gap::Parent(name)) => (Some(name), None),
            Some(Gap::Item(position)) => (None, Some(position)),
        };
        describe(self.parser, self.text, self.node, name, position, expected)
    }
}

#[cold]
#[inline(never)]
fn describe(
    parser: &Parser,
    text: &[u8],
    node: &Node,
    missing_name: Option<&str>,
    missing_position: Option<usize>,
    expected: &str,
) -> Error {
    let path = path(parser, text, node);
    let expected = match (missing_name, missing_position, node.first) {
        (Some(name), _, b'{') => return anyhow!("{path}.{name} is missing"),
        (_, Some(position), b'[') => return anyhow!("{path}[{position}] is missing"),
        (Some(_), _, _) => "an object",
        (_, Some(_), _) => "an array",
        _ => expected,
    };
    let found = match node.first {
        b'{' => "an object",
        b'[' => "an array",
        b'"' => "a string",
        b't' | b'f' => "a boolean",
        b'n' => "null",
        _ => "a number",
    };
    anyhow!("{path} is {found}, not {expected}")
}

/// Like `$.items[0].qty`.
pub fn path(parser: &Parser, text: &[u8], to: &Node) -> String {
    let mut path = String::from("$");
    let mut inside = Json::root(parser, text).inside;
    while let Some((position, (node, deeper))) = children(inside)
        .enumerate()
        .find(|(_, (node, _))| (node.start..node.end).contains(&to.start))
    {
        path += &match node.name_start {
            0 => format!("[{position}]"),
            _ => format!(".{}", node.name(text).unwrap_or_default()),
        };
        inside = deeper;
    }
    path
}
