//! `new` and `build`, and the projects that they make, in each language.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    conformance::{for_each_sdk, module_memory_mib},
    harness::{Ended, Kafka, Process, Record, module, wasmill},
    manual::{blocks, shell},
};

const NAME: &str = "my-module";

for_each_sdk!(
    a_new_transform_builds_passes_and_runs,
    a_new_deserializer_builds_passes_and_runs,
    a_missing_toolchain_is_named_with_its_install_command
);

pub struct Project {
    parent: TempDir,
    name: &'static str,
}

impl Project {
    pub fn new(language: &str, kind: &str) -> Self {
        Self::named(NAME, language, kind)
    }

    /// Rust projects that are built at the same time need names of their own.
    pub fn named(name: &'static str, language: &str, kind: &str) -> Self {
        let project = Self::unwritten(name);
        new_in(project.parent.path(), &[name, "--lang", language, "--kind", kind]).succeeded();
        project
    }

    fn unwritten(name: &'static str) -> Self {
        Self { parent: TempDir::with_prefix("a folder's ").unwrap(), name }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.parent.path().join(self.name).join(file)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = wasmill(arguments);
        sharing_rust_builds(&mut command).current_dir(self.path(""));
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Ended {
        to_its_end(&mut self.command(arguments))
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.path(file)).unwrap();
        assert!(text.contains(old), "{file} does not hold {old:?}");
        fs::write(self.path(file), text.replace(old, new)).unwrap();
    }

    /// The keys and values of one of the project's files of records.
    fn records(&self, file: &str) -> Vec<Record> {
        let bytes = |field: &Value| match field {
            Value::Null => None,
            Value::String(text) => Some(text.clone().into_bytes()),
            json => Some(json.to_string().into_bytes()),
        };
        let text = fs::read_to_string(self.path(file)).unwrap();
        let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines
            .map(|it| Record {
                key: bytes(&it["key"]),
                value: bytes(&it["value"]),
                ..Record::default()
            })
            .collect()
    }
}

/// So that the Rust SDK's dependencies are compiled once.
pub fn sharing_rust_builds(command: &mut Command) -> &mut Command {
    command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"))
}

/// With no time limit: a cold build fetches and compiles its toolchain's libraries.
pub fn to_its_end(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
    eprintln!("--- {:?}\n{stderr}", command.get_args());
    Ended { status: output.status.code().unwrap(), stdout, stderr }
}

fn new_in(folder: &Path, arguments: &[&str]) -> Ended {
    to_its_end(wasmill(["new"]).args(arguments).current_dir(folder))
}

fn a_new_transform_builds_passes_and_runs(language: &str) {
    let project = Project::unwritten("clean");
    let commands = blocks(&format!("modules-{language}"), "sh").concat();
    shell(project.parent.path(), &commands).succeeded().said(&["the outputs match"]);
    runs_on_kafka(&project);

    let (file, old, broken, place) = match language {
        "rust" => ("src/lib.rs", "Ok(())", "Ok(oops)", "src/lib.rs:34"),
        "python" => ("main.py", "min_total: int", "min_total int", "line 9"),
        "js" => ("src/index.js", "let minTotal = 0", "let minTotal = = 0", "src/index.js:7"),
        _ => ("main.go", "return nil", "return oops", "main.go:34"),
    };
    let built = fs::read(project.path("clean.wasm")).unwrap();
    project.edit(file, old, broken);
    project.call(&["build"]).failed(1, &["failed"]).said(&[file, place]);
    assert!(fs::read(project.path("clean.wasm")).unwrap() == built);
}

fn a_new_deserializer_builds_passes_and_runs(language: &str) {
    let project = Project::new(language, "deserializer");
    // As in a fresh clone, since git ignores this folder.
    fs::remove_dir_all(project.path(".wasmill")).unwrap();
    if language == "python" {
        project.edit("main.py", "text: str", "text: str | None");
    }
    assert_eq!(project.call(&["build"]).succeeded().stdout, "");
    project.call(&["test"]).succeeded().said(&["the outputs match"]);
    runs_on_kafka(&project);
}

fn runs_on_kafka(project: &Project) {
    let kafka = Kafka::shared();
    let (input, output) = (kafka.topic(1), kafka.topic(1));
    input.write(project.records("input.jsonl"));
    let mut run = project.command(&["run", "pipeline.toml", "--start", "earliest"]);
    run.args(["--stop", "latest", "-b", &kafka.brokers, "--group", &input.name]);
    Process::spawn(run.args(["--topic", &input.name, "--to", &output.name])).wait().succeeded();
    let contents = |records: Vec<Record>| -> Vec<_> {
        let json = |value: Vec<u8>| serde_json::from_slice::<Value>(&value).unwrap();
        records.into_iter().map(|record| (record.key, record.value.map(json))).collect()
    };
    assert_eq!(contents(output.read()), contents(project.records("expected.jsonl")));
}

fn a_missing_toolchain_is_named_with_its_install_command(language: &str) {
    let facts = match language {
        "rust" => ["`cargo` was not found", "sh.rustup.rs"],
        "python" => ["`python3` was not found", "brew install python"],
        "js" => ["`node` was not found", "nvm install 26"],
        _ => ["`go` was not found", "brew install go"],
    };
    let project = Project::new(language, "transform");
    to_its_end(project.command(&["build"]).env("PATH", project.path(""))).failed(1, &facts);
}

#[test]
fn new_never_overwrites() {
    let project = Project::new("go", "transform");
    project.edit("main.go", "summarize", "mine");
    let parent = project.parent.path();
    fs::write(parent.join("file"), "mine").unwrap();
    std::os::unix::fs::symlink("nowhere", parent.join("link")).unwrap();
    for name in [NAME, "file", "link"] {
        new_in(parent, &[name, "--lang", "go"]).failed(2, &[name, "already exists"]);
    }
    assert!(fs::read_to_string(project.path("main.go")).unwrap().contains("func mine"));
    assert_eq!(fs::read_to_string(parent.join("file")).unwrap(), "mine");
    assert!(!parent.join("nowhere").exists());
}

#[test]
fn new_refuses_a_name_that_a_manifest_could_not_hold() {
    let parent = TempDir::new().unwrap();
    for name in ["two words", "a\"b", "9lives", "é", ".", "..", "wasmill", &"x".repeat(65)] {
        new_in(parent.path(), &[name, "--lang", "js"]).failed(2, &["name"]);
    }
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[test]
fn build_outside_a_project_says_how_to_make_one() {
    let folder = TempDir::new().unwrap();
    to_its_end(wasmill(["build"]).current_dir(&folder)).failed(2, &["go.mod", "wasmill new"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn build_says_what_a_source_with_no_function_lacks() {
    let project = Project::new("python", "transform");
    project.edit("main.py", "@transform", "");
    project.call(&["build"]).failed(1, &[]).said(&["main.py", "@transform or @deserializer"]);
}

#[test]
fn python_refuses_a_class_that_json_cannot_give() {
    let project = Project::new("python", "transform");
    project.edit("main.py", "order: dict[str, Any]", "order: bytearray");
    project.call(&["build"]).failed(1, &[]).said(&["cannot be given as a bytearray", "TypedDict"]);
}

#[test]
fn a_go_module_gets_through_a_million_records_in_level_memory() {
    memory_stays_level("examples/orders-go");
}

#[test]
fn a_python_module_gets_through_a_million_records_in_level_memory() {
    memory_stays_level("examples/orders-python");
}

fn memory_stays_level(example: &str) {
    let order = |number: usize, name: &str, total: &str| {
        format!(
            r#"{{"customer":{{"email":"{name}@e{number}.com"}},"items":[{{"qty":2,"cents":{number}}}]{total}}}"#
        )
    };
    let memory_after = |count: usize| {
        let values = tempfile::NamedTempFile::new().unwrap();
        let orders: String = (0..count).map(|number| order(number, "ann", "") + "\n").collect();
        fs::write(&values, orders).unwrap();
        let mut test = wasmill(["test", &module(example), "--format", "value", "--values"]);
        let ended = to_its_end(test.arg(values.path())).succeeded();
        let masked = |number| order(number, "a***", &format!(r#","total":{}"#, 2 * number));
        assert!(ended.stdout.lines().eq((0..count).map(masked)));
        module_memory_mib(&ended)
    };
    let (early, late) = (memory_after(50_000), memory_after(1_000_000));
    // A leak of five bytes a record would be more.
    assert!(late - early <= 4.0, "{early} MiB grew to {late} MiB");
}
