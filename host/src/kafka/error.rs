use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

/// Trouble with the cluster; never a record's fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It may pass, so it is retried.
    #[error("{0}")]
    Transient(String),
    /// Trying again cannot help.
    #[error("{0}")]
    Permanent(String),
}

impl Error {
    pub fn transient(message: impl Display) -> Self {
        Self::Transient(message.to_string())
    }

    pub fn permanent(message: impl Display) -> Self {
        Self::Permanent(message.to_string())
    }

    /// A broker's error `code`, called `name`, in reply to `doing`. Both planes judge codes here.
    pub(super) fn from_code(code: i32, name: impl Display, doing: impl Display) -> Self {
        let advice = match code {
            29 => {
                "not authorized; this user needs an ACL to Read inputs, to Write outputs and to Create missing ones"
            }
            30 => "not authorized; this user needs an ACL to Read the group",
            // A producer id goes to whoever may write to any topic.
            31 => "not authorized; this user needs an ACL for Write on the output topics",
            53 => {
                "not authorized; this user needs an ACL to Write the transactional ids that begin with the group's name"
            }
            12 => "raise the brokers' offset.metadata.max.bytes to its default of 4096",
            26 => {
                "set session.timeout.ms within the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms"
            }
            50 => "set transaction.timeout.ms below the brokers' transaction.max.timeout.ms",
            82 | 111 => "another running instance has the same group.instance.id",
            23 | 112 => {
                "consumers of another kind are in this group; stop them, or use another group"
            }
            35 | 43 => "wasmill needs Kafka 2.8 or later",
            17 | 24 | 37 | 38 | 40 | 44 | 58 | 76 | 81 => "the cluster does not allow it",
            _ => return Self::Transient(format!("{doing}: {name}")),
        };
        Self::Permanent(format!("{doing}: {name}: {advice}"))
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Transient(_))
    }
}
