//! Makes the forward jumps in Go's code direct.
//!
//! Go compiles a function to a loop around a table of blocks, so that a goroutine can resume in any
//! of them. Every jump sets the first local and goes round that loop, which costs an indirect branch
//! and the sandbox's check of the time. A block that lies ahead can be branched to instead.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::{
    CodeSection, Instruction, Module,
    reencode::{self, Reencode},
};
use wasmparser::{FunctionBody, Operator, Parser};

pub fn straighten(core: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    Straightener.parse_core_module(&mut module, Parser::new(0), core)?;
    Ok(module.finish())
}

struct Straightener;

impl Reencode for Straightener {
    type Error = Infallible;

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: FunctionBody<'_>,
    ) -> Result<(), reencode::Error> {
        let mut function = self.new_function_with_parsed_locals(&body)?;
        let operators = body.get_operators_reader()?.into_iter().collect::<Result<Vec<_>, _>>()?;
        let (mut depth, mut table) = (0_u32, None::<Table>);
        for (at, operator) in operators.iter().enumerate() {
            match (&operators[..at], operator, &mut table) {
                (_, Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. }, _) => {
                    depth += 1;
                }
                (_, Operator::End, table) => {
                    depth = depth.saturating_sub(1);
                    table.iter_mut().for_each(|table| table.open = table.open.min(depth));
                }
                (
                    [before @ .., Operator::LocalGet { local_index: 0 }],
                    Operator::BrTable { targets },
                    None,
                ) => {
                    let is_block = |it: &&Operator| matches!(it, Operator::Block { .. });
                    let blocks = before.iter().rev().take_while(is_block).count();
                    if let [.., Operator::Loop { .. }] = before[..before.len() - blocks] {
                        // A call begins at the first entry, and so passes the table by.
                        if let Some(first) = targets.targets().next() {
                            function.instructions().local_get(0).i32_eqz().br_if(first?);
                        }
                        let targets = targets.targets().map(|it| Ok(depth.saturating_sub(it?)));
                        let levels = targets.collect::<wasmparser::Result<_>>()?;
                        table = Some(Table { round: depth - blocks as u32, levels, open: depth });
                    }
                }
                (
                    [.., Operator::I32Const { value }, Operator::LocalSet { local_index: 0 }],
                    Operator::Br { relative_depth },
                    Some(table),
                ) if depth.checked_sub(*relative_depth) == Some(table.round)
                    && let Some(level) = table.ahead(*value) =>
                {
                    function.instruction(&Instruction::Br(depth - level));
                    continue;
                }
                _ => {}
            }
            function.instruction(&self.instruction(operator.clone())?);
        }
        code.function(&function);
        Ok(())
    }
}

/// A level is how deeply a block or a loop is nested.
struct Table {
    /// The level of the loop.
    round: u32,
    /// For each value of the first local, the block after which its code begins.
    levels: Vec<u32>,
    /// The table's blocks up to this level have not ended yet.
    open: u32,
}

impl Table {
    fn ahead(&self, entry: i32) -> Option<u32> {
        let level = *self.levels.get(usize::try_from(entry).ok()?)?;
        (self.round < level && level <= self.open).then_some(level)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(entry: &str, forward: u32, inside_an_if: u32) -> Vec<u8> {
        let text = format!(
            "(module (func (param i32)
               loop block block block
                 local.get 0 {entry} br_table 0 1 2 2 end
                 i32.const 2 local.set 0 br {forward}
                 local.get 0 if i32.const 1 local.set 0 br {inside_an_if} end
                 i32.const 0 local.set 0 br 2 end
                 block i32.const 1 local.set 0 br 2 end end
               i32.const 2 local.set 0 br 0 end))"
        );
        wat::parse_str(text).unwrap()
    }

    #[test]
    fn only_jumps_to_blocks_that_lie_ahead_change() {
        let straight = function("local.get 0 i32.eqz br_if 0", 1, 1);
        assert_eq!(straighten(&function("", 2, 3)).unwrap(), straight);
    }
}
