//! The commands and snippets that the pages on modules show. `projects` runs each guide's commands.

use std::{env, fs, path::Path, process::Command};

use serde_json::json;
use tempfile::TempDir;

use crate::{
    harness::*,
    projects::{Project, sharing_rust_builds, to_its_end},
};

/// The fenced blocks of one language in a page under `docs/`.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository(&format!("docs/{page}.md"))).unwrap();
    let fence = format!("```{language}\n");
    let blocks = text.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().into());
    let blocks: Vec<_> = blocks.collect();
    assert!(!blocks.is_empty(), "{page} shows no {language}");
    blocks
}

/// Runs commands as typed, up to the first that fails.
pub fn shell(folder: &Path, script: &str) -> Ended {
    let wasmill = wasmill([""; 0]);
    let programs = Path::new(wasmill.get_program()).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder);
    shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
    to_its_end(sharing_rust_builds(with_environment_of(&wasmill, &mut shell)))
}

#[test]
fn a_guide_quotes_the_source_that_new_writes() {
    for (language, file) in [("python", "main.py"), ("js", "src/index.js"), ("go", "main.go")] {
        let source = fs::read_to_string(Project::new(language, "transform").path(file)).unwrap();
        for part in blocks(&format!("modules-{language}"), language).concat().split("\n\n") {
            assert!(source.contains(part.trim()), "{file} does not hold: {part}");
        }
    }
}

#[test]
fn the_rust_guides_functions_work() {
    let [large, filter] = &blocks("modules-rust", "rust")[..] else { panic!("two were expected") };
    assert!(fs::read_to_string(repository("examples/filter/src/lib.rs")).unwrap().contains(filter));

    let project = Project::named("large", "rust", "transform");
    fs::write(project.path("src/lib.rs"), large).unwrap();
    let orders = "{\"id\":\"a\",\"total\":999}\n{\"id\":\"b\",\"card\":1,\"total\":1000}";
    fs::write(project.path("orders"), orders).unwrap();
    project.call(&["build"]).succeeded();
    let output = project.call(&["test", "--values", "orders"]).succeeded().json();
    assert_eq!([&output["key"], &output["value"]], ["b", r#"{"id":"b","total":1000}"#]);
}

#[test]
fn the_module_with_no_sdk_drops_tombstones() {
    let project = Project::named("bare", "rust", "transform");
    let sdk = fs::read_to_string(project.path(".wasmill/sdk/Cargo.toml")).unwrap();
    let bindgen = sdk.lines().find(|line| line.starts_with("wit-bindgen")).unwrap();
    project.edit("Cargo.toml", r#"wasmill-sdk = { path = ".wasmill/sdk" }"#, bindgen);
    std::os::unix::fs::symlink(repository("wit"), project.path("wit")).unwrap();
    fs::write(project.path("src/lib.rs"), blocks("wit", "rust").concat()).unwrap();
    fs::write(project.path("lines"), "{\"value\":\"a\"}\n{}\n{\"value\":\"\"}").unwrap();
    project.call(&["build"]).succeeded();
    assert_eq!(project.call(&["test", "--input", "lines"]).succeeded().values(), ["a", ""]);
}

#[test]
fn the_page_on_testing_works_from_top_to_bottom() {
    let topic = Kafka::shared().topic(1);
    topic.write([Record::new(r#"{"id":"real","items":[{"qty":1,"cents":5000}]}"#)]);
    let script = (blocks("testing-modules", "sh").concat().replace("clean", "tried"))
        .replace("localhost:9092 -t orders", &format!("{} -t {topic}", topic.kafka.brokers));
    let folder = TempDir::new().unwrap();
    let ended = shell(folder.path(), &script).succeeded();
    assert!(ended.stdout.contains("sha256") && ended.stdout.contains(r#"{"id":"a","total":15}"#));
    let expected = fs::read_to_string(folder.path().join("tried/expected.jsonl")).unwrap();
    assert_eq!(expected.parse::<serde_json::Value>().unwrap()["key"], json!("real"));

    let line = blocks("testing-modules", "json").concat();
    let mut copy = wasmill(["test", &module("examples/identity"), "--input", "-"]);
    assert_eq!(Process::feed(&mut copy, line.as_bytes()).succeeded().stdout, line);
}

#[test]
fn completions_and_man_pages_cover_the_commands_that_users_see() {
    let run = |args: &[&str]| Process::spawn(&mut wasmill(args)).wait().succeeded().stdout;
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&["completions", shell]);
        assert!(script.contains("dead-letters") && script.contains("log-level"), "{shell}");
        assert!(!script.contains("__compile"), "{shell}");
    }
    let folder = TempDir::new().unwrap();
    run(&["man", folder.path().to_str().unwrap()]);
    let page = |name: &str| fs::read_to_string(folder.path().join(name));
    assert!(page("wasmill.1").unwrap().contains("replay"));
    assert!(page("wasmill-replay.1").unwrap().contains("WASMILL_LOG"));
    assert!(page("wasmill-demo.1").is_err());
}
