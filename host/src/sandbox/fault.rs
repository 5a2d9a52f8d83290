//! What goes wrong in a call, in words that are safe to log.

use std::{sync::Arc, time::Duration};

use wasmill_core::config::Limits;
use wasmtime::{Trap, WasmBacktrace, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

use super::limits::{self, size};

/// Stops the pipeline and blames no record.
#[derive(Debug, thiserror::Error)]
#[error("module {module} {problem}")]
pub struct ModuleFault {
    pub module: Arc<str>,
    pub(super) problem: String,
}

/// Why the host stopped a call.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("ran out of time: the limit is {0:?} (see --timeout)")]
    Timeout(Duration),
    #[error("ran out of memory: the limit is {} (see --memory-limit)", size(*.0))]
    Memory(u64),
    #[error("asked the registry for more than {} schemas", limits::SCHEMA_FETCHES)]
    SchemaFetches,
}

/// Why a record is bad.
#[derive(Debug)]
pub struct Reason {
    pub message: String,
    pub stack_trace: Option<String>,
}

impl Reason {
    /// Makes a module's own words safe.
    pub fn new(message: &str, stack_trace: Option<&str>) -> Self {
        Self { message: one_line(message), stack_trace: stack_trace.map(indented) }
    }

    pub fn too_much_output(limits: Limits) -> Self {
        let limit = size(limits::output_weight(limits) as u64);
        let message = format!("made too much output: the limit is {limit} (see --memory-limit)");
        Self { message, stack_trace: None }
    }

    /// `last_words` is the module's panic message, if it gave one.
    pub fn of_trap(error: &wasmtime::Error, last_words: Option<&str>, limits: Limits) -> Self {
        let trap = error.downcast_ref::<Trap>();
        let message = if let Some(stop) = error.downcast_ref::<Stop>() {
            stop.to_string()
        } else if let Some(I32Exit(status)) = error.downcast_ref() {
            format!("exited with status {status}")
        } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
            format!("opened too many handles: the limit is {}", limits::HANDLES)
        } else if trap == Some(&Trap::HostcallFuelExhausted) {
            Self::too_much_output(limits).message
        } else if trap == Some(&Trap::StackOverflow) {
            format!("ran out of stack: the limit is {}", size(limits::STACK_BYTES as u64))
        } else {
            format!("trapped: {}", error.root_cause().to_string().trim_start_matches("wasm trap: "))
        };
        let message = match last_words {
            // How a panic ends says nothing about it.
            Some(words) if trap == Some(&Trap::UnreachableCodeReached) => words.to_owned(),
            Some(words) => format!("{message}: {words}"),
            None => message,
        };
        Self::new(&message, error.downcast_ref().and_then(frames).as_deref())
    }
}

fn frames(backtrace: &WasmBacktrace) -> Option<String> {
    let text = backtrace.to_string();
    // Rust's names carry a hash of each crate, as in `core[94486a8ef1dc0c5e]::panicking`.
    let is_hash = |text: &str| text.len() > 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut parts = text.split_once('\n')?.1.split('[');
    let mut frames = parts.next()?.to_owned();
    for part in parts {
        match part.split_once(']') {
            Some((hash, rest)) if is_hash(hash) => frames.push_str(rest),
            _ => frames.extend(["[", part]),
        }
    }
    Some(frames)
}

/// A module's text, cut short, with nothing left that could end a log line or steer a terminal.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    push_printable(&mut line, text.trim_end(), limits::MESSAGE_BYTES);
    line
}

/// Every line is indented, so that none can pass for a line of the log.
fn indented(text: &str) -> String {
    let mut lines = String::new();
    for line in text[..text.floor_char_boundary(limits::STACK_TRACE_BYTES)].lines() {
        lines.push_str(if lines.is_empty() { "  " } else { "\n  " });
        if !push_printable(&mut lines, line, limits::STACK_TRACE_BYTES) {
            break;
        }
    }
    lines
}

/// Returns whether all of `text` fitted.
fn push_printable(out: &mut String, text: &str, most_bytes: usize) -> bool {
    for char in text.chars() {
        if out.len() >= most_bytes {
            out.push('…');
            return false;
        }
        // Line and paragraph separators, and the marks that reorder text.
        let is_layout = matches!(char, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        match char {
            '\n' | '\r' | '\t' => out.push(' '),
            _ if char.is_control() || is_layout => out.extend(char.escape_unicode()),
            _ => out.push(char),
        }
    }
    out.len() < most_bytes
}
