use super::{Json, Parser};
use crate::Result;

/// JSON that is read only as far as the fields asked for, which suits a filter or a router.
///
/// All that it passes over is checked. It sees neither a fault nor a repeated name further on.
pub struct Peek<'a> {
    pub(super) parser: &'a mut Parser,
    pub(super) text: &'a [u8],
}

impl<'a> Peek<'a> {
    /// One field of the outermost object.
    #[inline(always)]
    pub fn get(self, name: &'a str) -> Result<Json<'a>> {
        Ok(self
            .parser
            .parse_until(self.text, |node, escaped| node.is_named(name, self.text, escaped))?
            .get(name))
    }

    /// Several fields, in one pass: `let [id, region] = order.get_many(["id", "region"])?`.
    #[inline]
    pub fn get_many<const N: usize>(self, names: [&'a str; N]) -> Result<[Json<'a>; N]> {
        let mut seen = [false; N];
        let object = self.parser.parse_until(self.text, |node, escaped| {
            for (seen, name) in seen.iter_mut().zip(names) {
                *seen |= node.is_named(name, self.text, escaped);
            }
            seen == [true; N]
        })?;
        Ok(names.map(|name| object.get(name)))
    }
}
