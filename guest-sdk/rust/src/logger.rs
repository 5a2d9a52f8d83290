//! Sends the `log` crate's messages to the host, with the record that they are about.

use std::cell::Cell;

use log::{Level, Metadata};

use crate::abi;

thread_local! {
    /// The index of the input that is being worked on.
    pub static SOURCE: Cell<Option<u32>> = const { Cell::new(None) };
}

pub fn install() {
    let most_verbose = [Level::Debug, Level::Info, Level::Warn, Level::Error]
        .into_iter()
        .find(|&level| abi::log::enabled(host_level(level)));
    if let Some(level) = most_verbose
        && log::set_logger(&HostLog).is_ok()
    {
        log::set_max_level(level.to_level_filter());
    }
}

fn host_level(level: Level) -> abi::log::Level {
    match level {
        Level::Trace | Level::Debug => abi::log::Level::Debug,
        Level::Info => abi::log::Level::Info,
        Level::Warn => abi::log::Level::Warn,
        Level::Error => abi::log::Level::Error,
    }
}

struct HostLog;

impl log::Log for HostLog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, message: &log::Record) {
        abi::log::write(host_level(message.level()), SOURCE.get(), &message.args().to_string());
    }

    fn flush(&self) {}
}
