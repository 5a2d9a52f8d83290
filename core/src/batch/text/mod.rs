//! Records as text: one JSON object a line.

mod compare;
mod difference;
mod read;
mod write;

pub use compare::Comparison;
pub use read::{BadLine, Line, Reader};
pub use write::{Format, write_outputs, write_rejection, write_routed_outputs};

#[cfg(test)]
mod tests;
