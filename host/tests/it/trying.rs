//! `wasmill test` and `wasmill inspect`.

use std::{fs, io};

use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::harness::*;

fn probe() -> String {
    module("host/tests/modules/probe")
}

/// A module's folder.
struct Folder(TempDir);

impl Folder {
    fn new(settings: &str, rest: &str, input: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        let stage = format!("[[transforms]]\nmodule = {:?}\nsettings = {{ {settings} }}", probe());
        folder.write("pipeline.toml", &format!("[source]\ntopics = [\"orders\"]\n{stage}\n{rest}"));
        folder.write("input.jsonl", input);
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn test(&self, flags: &[&str]) -> Ended {
        Process::spawn(wasmill(["test"]).args(flags).current_dir(&self.0)).wait()
    }

    fn expecting(&self, lines: &str) -> Ended {
        self.write("expected.jsonl", lines);
        self.test(&[])
    }
}

fn values(values: &[&str]) -> String {
    values.iter().map(|value| format!("{}\n", json!({"value": value}))).collect()
}

#[test]
fn it_reads_what_it_prints() {
    let lines = concat!(
        r#"{"topic":"a","partition":3,"offset":9223372036854775807,"timestamp":1783823400000,"key":"","value":"é\n\"","headers":[{"key":"h","value":null},{"key_base64":"/w==","value":""}]}"#,
        "\n",
        r#"{"topic":"b","partition":0,"offset":7,"timestamp":null,"key_base64":"AP8=","value":null,"headers":[]}"#,
        "\n",
    );
    let ended = Process::feed(&mut wasmill(["test", &probe(), "--input", "-"]), lines.as_bytes());
    let ended = ended.succeeded().said(&[
        "2 in, 2 out, 0 bad",
        "probe.wasm: ",
        "s a record",
        "MiB of memory",
    ]);
    assert_eq!(ended.stdout, lines);
}

#[test]
fn offsets_that_are_left_out_follow_on_in_each_partition() {
    let input =
        r#"{"value":1} {"value":1,"partition":1,"offset":5} {"value":1} {"value":1,"partition":1}"#;
    let folder = Folder::new("locate = true", "", &input.replace(' ', "\n"));
    let ended = folder.test(&["--input", "input.jsonl", "--format", "value"]).succeeded();
    assert_eq!(ended.stdout, "orders:0:0\norders:1:5\norders:0:1\norders:1:6\n");
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let saved = "\u{FEFF}{\"value\":\"a\"}\r\n\r\n  \r\n {\"value\": {\"n\": 1.50, \"s\": \" \"}} ";
    let ended = Folder::new("", "", saved).expecting(saved).succeeded();
    assert_eq!(ended.json_lines()[1]["value"], r#"{"n":1.50,"s":" "}"#);
    let mut command = wasmill(["test", &probe(), "--values", "-", "--format", "value"]);
    assert_eq!(Process::feed(&mut command, "\u{FEFF}a \r\n\r\nb".as_bytes()).stdout, "a \nb\n");
}

#[test]
fn a_bad_line_is_named_with_its_file_and_number() {
    for (line, cause) in [
        (r#"{"value":"#, "EOF"),
        ("{", "on one line"),
        (r#"{"id":1}"#, r#"such as {"key":"k","value":"v"}"#),
        ("plain", "a JSON object"),
        (r#"{"vaule":1}"#, "unknown field `vaule`"),
        (r#"{"value_base64":"!"}"#, "not base64"),
        (r#"{"offset":-1}"#, "-1"),
    ] {
        let text = format!("{{}}\n\n{line}\n");
        let ended =
            Folder::new("", "", &text).expecting("").failed(2, &["input.jsonl line 3", cause]);
        assert_eq!(ended.stdout, "");
        Folder::new("", "", "{}").expecting(&text).failed(2, &["expected.jsonl line 3", cause]);
    }
}

#[test]
fn a_mismatch_shows_what_differs_what_is_missing_and_what_is_extra() {
    let folder = Folder::new("", "", &values(&["a", "b", "c", "e", "f", "extra"]));
    let ended = folder.expecting(&values(&["a", "B", "c", "d", "e", "f"]));
    let ended = ended.failed(1, &["expected.jsonl", "--update"]);
    let report = ended.stderr.split_once("rewrites it\n").unwrap().1;
    let wanted = r#"  line 2:
    - value: "B"
    + value: "b"
  line 4 is missing:
    - {"value":"d"}
  not expected:
    + {"topic":"orders","partition":0,"offset":5,"timestamp":null,"key":null,"value":"extra","headers":[]}
"#;
    assert_eq!(report, wanted);
}

#[test]
fn a_bad_record_fails_the_test_unless_it_is_expected_or_tolerated() {
    let (input, good) = (values(&["a", "bad", "b"]), values(&["a", "b"]));
    let strict = Folder::new("reject = 'bad'", "", &input);
    let ended = strict.test(&["--input", "input.jsonl"]);
    let ended =
        ended.failed(1, &["probe.wasm", "topic orders partition 0 offset 1", "told to reject"]);
    assert_eq!(ended.json_lines().len(), 2);
    strict.expecting(&good).failed(1, &["not expected", "told to reject"]);
    let listed = |error: &str| good.replacen('\n', &format!("\n{}\n", json!({"error": error})), 1);
    strict.expecting(&listed("told to")).succeeded();
    strict.expecting(&listed("other words")).failed(1, &["other words", "told to reject"]);

    let tolerant = Folder::new("reject = 'bad'", "[errors]\ntopic = 'dead'", &input);
    tolerant.expecting(&good).succeeded().said(&["1 bad"]);
    tolerant.expecting(&listed("told to")).succeeded();
    tolerant.expecting(&listed("other words")).failed(1, &["other words"]);
}

#[test]
fn too_many_bad_records_in_a_row_end_it() {
    let errors = "[errors]\non-error = 'skip'\nmax-consecutive = 2";
    let test = |input: &[&str]| {
        Folder::new("reject = 'bad'", errors, &values(input)).expecting(&values(&["a"]))
    };
    test(&["bad", "bad", "a", "bad", "bad"]).succeeded();
    test(&["a", "bad", "bad", "bad"]).failed(1, &["more than 2 bad records in a row", "offset 3"]);
}

#[test]
fn chosen_routes_and_partitions_are_shown_and_checked() {
    let sink = "[sink]\ntopic = 'all'\nroutes = { eu = '{topic}.eu' }";
    let folder = Folder::new("route = true, partition = 4", sink, &values(&["eu:1", "2"]));
    let lines = folder
        .expecting("{\"route\":\"eu\",\"to_partition\":4}\n{\"route\":\"\"}")
        .succeeded()
        .json_lines();
    assert_eq!((&lines[0]["route"], lines[1].get("route")), (&json!("eu"), None));
    folder.expecting("{}\n{\"route\":\"eu\"}").failed(1, &["line 2", "route"]);

    folder.write("values", "routes");
    let rogue = module("host/tests/modules/rogue");
    let ended = folder.test(&["pipeline.toml", &rogue, "--values", "values"]).succeeded();
    assert!(ended.stdout.contains("orders.eu"), "{}", ended.stdout);
}

#[test]
fn update_writes_what_then_passes_and_keeps_the_old_file_on_failure() {
    let folder = Folder::new("reject = 'bad', append = '!'", "", &values(&["a", "bad"]));
    folder.test(&[]).failed(2, &["expected.jsonl", "--update"]);
    folder.test(&["--update"]).succeeded();
    folder.test(&[]).succeeded();
    folder.test(&["--set", "append=?"]).failed(1, &["a!", "a?"]);
    folder.test(&["--update", "--set", "delay_ms=soon"]).failed(1, &["could not start"]);
    folder.test(&["--update", "--expect", "input.jsonl"]).failed(2, &["overwrite the input"]);
    folder
        .test(&["--update", "--input", "-", "--expect", "expected.jsonl"])
        .failed(2, &["no records"]);
    folder.test(&[]).succeeded();
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn wrong_usage_says_what_to_give() {
    let empty = TempDir::new().unwrap();
    let test =
        |args: &[&str]| Process::spawn(wasmill(["test"]).args(args).current_dir(&empty)).wait();
    test(&[]).failed(2, &["no pipeline.toml here"]);
    test(&[&probe()]).failed(2, &["--input or --values"]);
    test(&[&probe(), "--input", "none.jsonl"]).failed(2, &["none.jsonl"]);
    test(&[&probe(), "--input", "-", "--update"]).failed(2, &["--expect"]);
}

#[test]
fn a_closed_stdout_ends_it_quietly() {
    let folder = Folder::new("", "", &values(&["a"]));
    let (_, closed) = io::pipe().unwrap();
    let mut command = wasmill(["test", "--input", "input.jsonl"]);
    let ended =
        Process::spawn_with_own_stdout(command.current_dir(&folder.0).stdout(closed)).wait();
    assert!(!ended.succeeded().stderr.contains("ERROR"));
}

#[test]
fn inspect_describes_a_module() {
    let csv = module("examples/csv");
    let bytes = fs::read(&csv).unwrap();
    let hash: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let described =
        Process::spawn(&mut wasmill(["inspect", &csv, "--json"])).wait().succeeded().json();
    let facts = ["kind", "interface_version", "size", "sha256"].map(|key| described[key].clone());
    assert_eq!(facts, [json!("deserializer"), json!("0.1.0"), json!(bytes.len()), json!(hash)]);
    assert!(described["imports"].as_array().unwrap().contains(&json!("wasmill:module/host@0.1.0")));

    let table = Process::spawn(&mut wasmill(["inspect", &csv])).wait().succeeded().stdout;
    for fact in ["deserializer", "0.1.0", &bytes.len().to_string(), &hash, "wasi:cli/stdout"] {
        assert!(table.contains(fact), "{fact} is not in {table}");
    }
}
