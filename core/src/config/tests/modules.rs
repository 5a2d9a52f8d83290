//! Modules and their settings.

use secrecy::ExposeSecret;

use super::*;

const TWO: &str = "[[transforms]]\nmodule = 'b.wasm'\nsettings.k = 'of b'\n\
                   [deserializer]\nmodule = 'a.wasm'\nsettings.k = 'of a'";

fn settings(stage: &Stage) -> Vec<String> {
    stage.settings.iter().map(|(key, value)| format!("{key}={}", value.expose_secret())).collect()
}

#[test]
fn settings_are_strings_files_or_json() {
    let file = r#"[[transforms]]
        module = "a.wasm"
        [transforms.settings]
        a = "${REGION}"
        b = 0x10
        c = +1_0.50
        d = [true, "x\"", { file = 1, z = 2026-07-12 }]
        e = { file = "rates.csv" }
        F_g = 2026-07-12"#;
    let setup = Setup::complete(file).file("rates.csv", "\u{feff}a,${1}\n");
    let stage = &setup.load().stages[0];
    assert_eq!(stage.module, setup.folder.path().join("a.wasm"));
    let list = r#"d=[true,"x\"",{"file":1,"z":"2026-07-12"}]"#;
    assert_eq!(settings(stage), ["F_g=2026-07-12", "a=eu", "b=16", "c=10.50", list, "e=a,${1}\n"]);
}

#[test]
fn set_reaches_every_module_or_the_one_named() {
    let setup = Setup::complete(TWO).flags(|flags| flags.settings = list(["x=1=2", "b:k=new"]));
    let stages = setup.load().stages;
    assert_eq!((stages[0].kind, stages[1].kind), (StageKind::Deserializer, StageKind::Transform));
    assert_eq!(settings(&stages[0]), ["k=of a", "x=1=2"]);
    assert_eq!(settings(&stages[1]), ["k=new", "x=1=2"]);
}

#[test]
fn transform_flags_replace_the_list_and_a_namesake_keeps_its_settings() {
    let setup = Setup::of(TWO).flags(|flags| flags.transforms = list(["c.wasm", "new/b.wasm"]));
    let stages = Chain::load(&setup.flags, &environment()).unwrap().stages;
    assert_eq!(
        Vec::from_iter(stages.iter().map(settings)),
        [vec!["k=of a"], vec![], vec!["k=of b"]]
    );
    assert_eq!(stages[2].module.to_str(), Some("new/b.wasm"));
}

#[test]
fn a_chain_needs_nothing_of_kafka() {
    let file = "kafka = { brokers = '${UNSET}', properties-file = 'absent' }\n\
                sink = { delivery = 'exactly-once', routes.eu = '${UNSET}.eu' }\n\
                limits.timeout = '1s'";
    let chain = Chain::load(&Setup::of(file).flags, &environment()).unwrap();
    assert_eq!((&*chain.routes[1].name, chain.limits.timeout.as_secs()), ("eu", 1));
    assert!(Chain::load(&Setup::of("limits.memry = 1").flags, &environment()).is_err());
}

#[test]
fn mistakes() {
    let with = |setting: &str| {
        Setup::complete(&format!("[deserializer]\nmodule = 'a.wasm'\nsettings.k = {setting}"))
    };
    with("{ file = 'no.csv' }").is_refused(&[":3: deserializer.settings.k.file", "no.csv"]);
    with("{ secret = 'k' }").is_refused(&["${VAR}"]);
    with("nan").is_refused(&["JSON"]);
    with("1").flags(|flags| flags.settings = list([SECRET])).is_refused(&["key=value"]);
    with("1")
        .flags(|flags| flags.settings = list(["z:k=1"]))
        .is_refused(&["no module named \"z\""]);
    Setup::complete("").flags(|flags| flags.settings = list(["k=1"])).is_refused(&["no module"]);
    Setup::complete("[[transforms]]").is_refused(&["needs module"]);
    Setup::complete("[[transforms]]\nmodule = 'no.wasm'").is_refused(&[":2:", "no.wasm", "built"]);
}
