//! What both planes present and trust: certificates and OAuth tokens, loaded once for the two.

mod certificates;
mod token_server;
mod tokens;

pub use certificates::Certificates;
pub use token_server::Token;
pub use tokens::Tokens;
