//! Records as text: one JSON object a line.

mod expect;
mod read;
mod write;

pub use expect::Expected;
pub use read::{BadLine, Line, Reader};
pub use write::{Format, write_outputs, write_rejection, write_routed_outputs};
