//! The control plane: groups, commits, lookups and admin calls. The only code that knows rdkafka.

mod admin;
mod client;
mod member;
mod mock;
#[allow(unsafe_code)]
mod native;

pub use admin::{Admin, Lookup, Stored};
pub use member::{Member, MemberEvent};
pub use mock::Mock;
