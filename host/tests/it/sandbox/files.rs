//! Files that are not the module that is needed.

use std::fs::{self, File};

use super::{
    crafted::{Crafted, transform},
    *,
};

#[track_caller]
fn assert_refused(path: &str, facts: &[&str]) {
    for mut command in [trying(&[path]), wasmill(["inspect", path])] {
        Process::feed(&mut command, b"a\n").failed(2, &[&[path], facts].concat());
    }
}

#[test]
fn a_file_of_another_kind_is_named_with_how_to_build_a_module() {
    let good = fs::read(rogue()).unwrap();
    let cases = [
        (Crafted::of(""), "is empty"),
        (Crafted::of(&good[..3]), "cut short"),
        (Crafted::of(&good[..good.len() / 2]), "cut short"),
        (Crafted::of(&good[..good.len() - 1]), "cut short"),
        (Crafted::of("\n<!DOCTYPE html><title>404</title>"), "an HTML page"),
        (Crafted::of(fs::read("/bin/sh").unwrap()), "a native binary"),
        (Crafted::of("(component)"), "WebAssembly as text"),
        (Crafted::of("version https://git-lfs.github.com/spec/v1\n"), "Git LFS"),
        (Crafted::from_text("(module)"), "a core WebAssembly module"),
        (Crafted::from_text("(component)"), "another world: it exports nothing"),
        (
            Crafted::from_text(
                r#"(component (instance $i) (export "wasi:cli/run@0.2.0" (instance $i)))"#,
            ),
            "another world: it exports wasi:cli/run@0.2.0",
        ),
        (
            Crafted::of(transform(|text| text.replace("partition: s32", "partition: u32"))),
            "`apply`",
        ),
    ];
    for (file, what) in cases {
        assert_refused(&file.path(), &[what, "wasmill build"]);
    }
    assert_refused("no-such.wasm", &["does not exist", "wasmill build"]);
    assert_refused("/dev/null", &["a pipe or a device"]);
    assert_refused(env!("CARGO_MANIFEST_DIR"), &["a folder"]);
}

#[test]
fn a_newer_series_is_refused_and_a_newer_patch_runs() {
    let of_version = |version| Crafted::of(transform(|text| text.replace("@0.1.0", version)));
    assert_refused(&of_version("@0.2.0").path(), &["version 0.2.0", "has 0.1", "Upgrade"]);
    assert_refused(&of_version("@0.10.0").path(), &["version 0.10.0"]);
    Process::feed(&mut trying(&[&of_version("@0.1.7").path()]), b"a\n").succeeded();
}

#[test]
fn an_import_that_the_host_lacks_is_named() {
    let import = r#"(import "wasmill:module/log@0.1.0" "shout" (func)) (memory"#;
    let file = Crafted::of(transform(|text| {
        text.replace("(memory", import).replace("interface log {", "interface log { shout: func();")
    }));
    assert_refused(&file.path(), &["does not provide", "shout"]);
}

#[test]
fn features_that_the_sandbox_leaves_out_are_refused() {
    for (module, feature) in [
        ("(memory i64 1)", "64-bit"),
        ("(memory 1 1 shared)", "threads"),
        ("(type (struct))", "gc"),
    ] {
        let file = Crafted::around(&format!("(core module {module})"));
        assert_refused(&file.path(), &["cannot be compiled", feature]);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = Crafted::of("");
    File::create(file.path()).unwrap().set_len(1 << 40).unwrap();
    assert_refused(&file.path(), &["larger than the limit of 64 MiB"]);
}

#[test]
fn a_module_in_the_wrong_place_is_told_its_place() {
    for (section, module, facts) in [
        ("[deserializer]", rogue(), ["is a transform", "--transform"]),
        ("[[transforms]]", module("examples/csv"), ["is a deserializer", "--deserializer"]),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("pipeline.toml"), format!("{section}\nmodule = {module:?}"))
            .unwrap();
        Process::feed(trying(&[]).current_dir(&folder), b"a\n").failed(2, &facts).said(&[&module]);
    }
    let ended = Process::feed(&mut trying(&[&rogue(), &module("examples/csv")]), b"a\n");
    ended.failed(2, &["csv.wasm", "must come first"]);
}
