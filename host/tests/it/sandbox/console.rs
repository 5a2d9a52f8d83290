//! What a module can see and say.

use std::net::TcpListener;

use tempfile::NamedTempFile;

use super::*;

#[test]
fn nothing_is_granted() {
    let (listener, file) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), NamedTempFile::new().unwrap());
    let order = format!("look-around {} {}", listener.local_addr().unwrap(), file.path().display());
    assert_eq!(try_values(&[&rogue()], &[order]).stdout, "reached []\n");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn two_instances_of_one_file_share_no_memory() {
    // The first stage's `init` and records count; the second sees `count` only in its `init`.
    let ended = try_values(&[&rogue(), &rogue(), "--set", "init=count"], &["count", "count"]);
    assert_eq!(ended.stdout, "1\n2\n");
}

#[test]
fn a_log_line_names_its_module_and_record() {
    let ended = try_values(&[&rogue()], &["a", "b", "log 1"]);
    ended.said(&["two module=rogue.wasm topic=test partition=0 offset=2"]);
}

#[test]
fn no_text_from_a_module_forges_a_line_or_steers_the_terminal() {
    let ended = try_values(&[&rogue()], &["log 1", "stdout 1", "reject", "log-long"]);
    assert!(ended.stderr.matches("ERROR forged").count() > 3);
    for line in ended.stderr.split('\n') {
        assert!(!line.starts_with("2027-01-01"), "{line}");
        assert!(
            !line.contains(|c: char| c.is_control() || "\u{202e}\u{2028}".contains(c)),
            "{line:?}"
        );
        assert!(line.len() < 2300, "a line has {} bytes", line.len());
    }
    assert!(ended.stderr.len() < 16 << 10);
}

#[test]
fn floods_are_cut_and_cost_no_record() {
    for order in ["log 30000", "stdout 10000", "stderr 10000"] {
        let ended = try_values(&[&rogue(), "--timeout", "50s"], &["a", order, "b"]);
        assert_eq!(ended.stdout, format!("a\n{order}\nb\n"));
        assert_eq!(ended.stderr.contains("dropping log lines"), !order.starts_with("stderr"));
    }
}
