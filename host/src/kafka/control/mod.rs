//! The control plane: membership of a group, and its commits. The only code that knows rdkafka.

mod client;
mod member;
mod mock;
#[allow(unsafe_code)]
mod native;

pub use member::{Member, MemberEvent};
pub use mock::Mock;
