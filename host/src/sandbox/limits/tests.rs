use super::*;

/// Each row of the manual's tables, by the name of its limit: how the row begins, and the value.
fn rows() -> Vec<(&'static str, &'static str, String)> {
    let defaults = Limits::default();
    let bytes = |count: usize| size(count as u64);
    let seconds = |time: Duration| format!("{} s", time.as_secs());
    vec![
        ("memory_bytes", "Memories and tables", size(defaults.memory_bytes)),
        ("timeout", "Time for a record", seconds(defaults.timeout)),
        ("init_time", "Time for `init`", seconds(init_time(defaults))),
        ("output_weight", "Outputs", bytes(output_weight(defaults))),
        ("STACK_BYTES", "Stack", bytes(STACK_BYTES)),
        ("HANDLES", "Open handles", HANDLES.to_string()),
        ("RANDOM_BYTES", "Random bytes", size(RANDOM_BYTES)),
        ("SCHEMA_FETCHES", "Requests to the registry", SCHEMA_FETCHES.to_string()),
        ("MEMORIES", "Memories in", MEMORIES.to_string()),
        ("TABLES", "Tables in", TABLES.to_string()),
        ("CORE_INSTANCES", "Core instances in", CORE_INSTANCES.to_string()),
        ("CORE_ITEMS", "Core instances times", CORE_ITEMS.to_string()),
        ("LOG_BURST_BYTES", "Log text at once", bytes(LOG_BURST_BYTES)),
        ("LOG_BYTES_PER_SECOND", "Log text a second", bytes(LOG_BYTES_PER_SECOND)),
        ("LOG_LINE_WEIGHT", "Bytes that a line", LOG_LINE_WEIGHT.to_string()),
        ("MESSAGE_BYTES", "One log line", bytes(MESSAGE_BYTES)),
        ("STACK_TRACE_BYTES", "One stack trace", bytes(STACK_TRACE_BYTES)),
        ("FILE_BYTES", "The file", size(FILE_BYTES)),
        ("COMPILE_SECONDS", "The compiler's CPU", format!("{COMPILE_SECONDS} s")),
        ("COMPILE_MIB", "The compiler's address", size(COMPILE_MIB << 20)),
        ("COMPILED_BYTES", "Native code", size(COMPILED_BYTES)),
        ("CACHE_BYTES", "All entries", size(CACHE_BYTES)),
    ]
}

#[test]
fn the_manual_lists_every_limit_once_with_its_value() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/sandbox.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let listed: Vec<_> = (manual.lines())
        .filter_map(|line| line.strip_prefix("| ")?.split_once(" | "))
        .map(|(label, rest)| (label, rest.split(" |").next().unwrap()))
        .filter(|&(_, value)| value != "Limit")
        .collect();
    let rows = rows();
    assert_eq!(listed.len(), rows.len());
    for ((label, value), (name, beginning, wanted)) in listed.into_iter().zip(&rows) {
        assert!(label.starts_with(beginning), "{name} is not in the place of {label:?}");
        assert_eq!(value, wanted, "{name}");
    }
    for declaration in include_str!("../limits.rs").split("pub const ").skip(1) {
        let constant = declaration.split(':').next().unwrap();
        assert!(rows.iter().any(|&(name, ..)| name == constant), "{constant} is not listed");
    }
}
