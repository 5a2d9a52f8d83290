//! `wasmill serve` and its client commands.

mod access;
mod deploys;
mod failures;
mod grants;
mod http;
mod nodes;
mod quotas;
mod ranges;
mod rig;
mod secrets;
mod store;

use serde_json::{Value, json};

use self::rig::*;
use crate::harness::*;
