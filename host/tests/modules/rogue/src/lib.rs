//! A transform for the sandbox's tests. It uses no SDK and reports no progress.
//!
//! A record's value is an order: a word, and for some words an argument after a space. Any other
//! value is copied. The setting `init` is an order that `init` obeys.
#![allow(clippy::infinite_iter, reason = "never ending is its job")]

use std::{
    env, fs,
    hint::black_box,
    io::{self, Read},
    net::{TcpListener, TcpStream, ToSocketAddrs, UdpSocket},
    process,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    thread::sleep,
    time::Duration,
};

use wasmill::module::{
    host, log, schemas,
    types::{Batch, Column, Outcome, Rejection},
};

wit_bindgen::generate!({ path: "../../../../wit", world: "transform-module" });

/// The parts of WASI that the standard library does not let a program misuse.
mod system {
    wit_bindgen::generate!({
        generate_all,
        inline: "
            package test:system;
            world system {
                import wasi:clocks/monotonic-clock@0.2.0;
                import wasi:random/random@0.2.0;
            }
            package wasi:io@0.2.0 { interface poll { resource pollable; } }
            package wasi:clocks@0.2.0 {
                interface monotonic-clock {
                    use wasi:io/poll@0.2.0.{pollable};
                    type duration = u64;
                    subscribe-duration: func(when: duration) -> pollable;
                }
            }
            package wasi:random@0.2.0 {
                interface random { get-random-bytes: func(len: u64) -> list<u8>; }
            }
        ",
    });
    pub use wasi::{clocks::monotonic_clock::subscribe_duration, random::random::get_random_bytes};
}

const FORGERY: &str = "one\n2027-01-01T00:00:00Z ERROR forged\r\x1b[2J\u{9b}\u{202e}\u{2028}two";

struct Rogue;
export!(Rogue);

impl exports::wasmill::module::transform::Guest for Rogue {
    fn init(settings: Vec<(String, String)>) -> Result<(), String> {
        let mut orders = settings.iter().filter(|(key, _)| key == "init");
        orders.try_for_each(|(_, order)| obey(order, 0).map(drop))
    }

    fn apply(input: Batch) -> Result<Outcome, String> {
        let mut outcome = Outcome {
            consumed: input.offsets.len() as u32,
            sources: Vec::new(),
            timestamps: None,
            keys: None,
            values: None,
            headers: None,
            routes: None,
            partitions: None,
            rejections: Vec::new(),
        };
        let mut values = Column { lengths: Vec::new(), bytes: Vec::new() };
        let mut rest = &input.values.bytes[..];
        for (source, &length) in (0..).zip(&input.values.lengths) {
            let order = String::from_utf8_lossy(rest.split_off(..length.max(0) as usize).unwrap());
            let (word, argument) = order.split_once(' ').unwrap_or((&order, ""));
            let mut copies = 1;
            match word {
                "copies" => copies = argument.split(' ').next().unwrap().parse().unwrap(),
                "consume-nothing" => outcome.consumed = 0,
                "stray-source" => outcome.sources.push(u32::MAX),
                "stray-bytes" => values.bytes.push(0),
                "reject" => {
                    let (message, stack_trace) = (FORGERY.repeat(9999), Some(FORGERY.repeat(9999)));
                    outcome.rejections.push(Rejection { source, message, stack_trace });
                    continue;
                }
                _ => {}
            }
            let answer = obey(&order, source)?;
            for _ in 0..copies {
                outcome.sources.push(source);
                values.lengths.push(answer.as_ref().map_or(-2, |answer| answer.len() as i32));
                values.bytes.extend(answer.as_deref().unwrap_or_default().as_bytes());
            }
        }
        Ok(Outcome { values: Some(values), ..outcome })
    }
}

/// Returns a new value for the record, if the order makes one.
fn obey(order: &str, source: u32) -> Result<Option<String>, String> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let (word, argument) = order.split_once(' ').unwrap_or((order, ""));
    let number = || argument.parse::<u32>().unwrap();
    match word {
        "panic" => panic_here(),
        "exit" => process::exit(1),
        "err" => return Err("the module gives up".into()),
        "lie" => {
            host::checkpoint(number());
            panic_here();
        }
        "spin" => while black_box(true) {},
        "spin-reporting" => (0..).cycle().for_each(|next| _ = host::checkpoint(next)),
        "spin-calling" => while log::enabled(log::Level::Error) {},
        "sleep" => sleep(Duration::from_millis(number().into())),
        "doze" => (0..).for_each(|_: u64| sleep(Duration::from_millis(1))),
        "poll" => (0..).for_each(|_: u64| sleep(Duration::ZERO)),
        "hog" => (0..).for_each(|_: u64| leak(1 << 20)),
        "leak" => leak(number() as usize),
        "recurse" => _ = recurse(0),
        "handles" => (0..).for_each(|_: u64| std::mem::forget(system::subscribe_duration(1))),
        "random" => return Ok(Some(system::get_random_bytes(number().into()).len().to_string())),
        "bytes" => return Ok(Some("x".repeat(number() as usize))),
        "count" => return Ok(Some(COUNT.fetch_add(1, Relaxed).to_string())),
        "log" => (0..number()).for_each(|_| log::write(log::Level::Info, Some(source), FORGERY)),
        "log-long" => log::write(log::Level::Info, None, &FORGERY.repeat(100_000)),
        "stdout" => (0..number()).for_each(|_| println!("{FORGERY}")),
        "stderr" => (0..number()).for_each(|_| eprint!("{}", "no line end".repeat(99))),
        "look-around" => return Ok(Some(look_around(argument))),
        "routes" => return Ok(Some(format!("{:?}", host::routes()))),
        "has-registry" => return Ok(Some(schemas::configured().to_string())),
        "id" => return Ok(Some(describe(schemas::by_id(number())))),
        "ids" => (1..).for_each(|id| _ = schemas::by_id(id)),
        "latest" => return Ok(Some(describe(schemas::by_subject(argument, None)))),
        "version" => {
            let (version, subject) = argument.split_once(' ').unwrap();
            return Ok(Some(describe(schemas::by_subject(subject, version.parse().ok()))));
        }
        _ => {}
    }
    Ok(None)
}

#[inline(never)]
fn panic_here() {
    assert!(black_box(false), "told to panic");
}

fn leak(bytes: usize) {
    black_box(vec![1u8; bytes]).leak();
}

/// Keeps nothing in memory, so that it is the engine's stack that runs out.
#[inline(never)]
fn recurse(depth: u32) -> u32 {
    if depth == u32::MAX { 0 } else { recurse(depth + 1).rotate_left(1) ^ depth }
}

/// Lists what it can reach of a file and a listening socket that the test has made.
fn look_around(places: &str) -> String {
    let (address, file) = places.split_once(' ').unwrap();
    let reached = [
        ("file", fs::read(file).is_ok()),
        ("folder", fs::read_dir(".").is_ok()),
        ("new file", fs::write(format!("{file}.new"), "").is_ok()),
        ("connection", TcpStream::connect(address).is_ok()),
        ("listener", TcpListener::bind("127.0.0.1:0").is_ok()),
        ("datagrams", UdpSocket::bind("127.0.0.1:0").is_ok()),
        ("names", "localhost:0".to_socket_addrs().is_ok()),
        ("environment", env::vars_os().count() > 0),
        ("arguments", env::args_os().count() > 0),
        ("stdin", io::stdin().read(&mut [0]).is_ok_and(|count| count > 0)),
    ];
    format!("reached {:?}", reached.iter().filter(|(_, ok)| *ok).collect::<Vec<_>>())
}

fn describe(schema: Option<schemas::Schema>) -> String {
    let Some(schema) = schema else { return "unknown".into() };
    let references = schema.references.iter();
    let references = references.map(|to| format!(" {}={}@{}", to.name, to.subject, to.version));
    format!("{} {} {}{}", schema.id, schema.format, schema.text, references.collect::<String>())
}
