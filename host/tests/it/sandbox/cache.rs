//! The cache of compiled code.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use tempfile::TempDir;

use super::{crafted::Crafted, *};

fn start(module: &Crafted, cache: &Path) -> Process {
    let mut command = trying(&[&module.path(), "--log-level", "debug"]);
    Process::spawn(command.env("WASMILL_CACHE_DIR", cache))
}

/// Expects the module to run. Returns whether it had to be compiled.
fn compiles(process: Process) -> bool {
    process.wait().succeeded().stderr.contains("compiling module=crafted.wasm")
}

fn entries(cache: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(cache.join("compiled-v1")).unwrap().map(|entry| entry.unwrap().path());
    let mut entries: Vec<_> = paths.filter(|path| path.metadata().unwrap().len() > 0).collect();
    entries.sort();
    entries
}

#[test]
fn processes_that_start_together_compile_once_into_a_private_entry() {
    let (module, cache) = (Crafted::around(""), TempDir::new().unwrap());
    let processes: Vec<_> = (0..6).map(|_| start(&module, cache.path())).collect();
    assert_eq!(processes.into_iter().map(compiles).filter(|&did| did).count(), 1);
    let [entry] = &entries(cache.path())[..] else { panic!("there is not one entry") };
    assert_eq!(entry.metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(entry.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);
}

#[test]
fn a_changed_module_of_the_same_name_is_compiled_afresh() {
    let cache = TempDir::new().unwrap();
    let (old, new) = (Crafted::around(""), Crafted::around("(core module)"));
    let runs = [&old, &new, &old, &new].map(|module| compiles(start(module, cache.path())));
    assert_eq!(runs, [true, true, false, false]);
}

#[test]
fn an_entry_that_is_damaged_swapped_or_open_to_others_is_compiled_again() {
    let (module, cache, elsewhere) =
        (Crafted::around(""), TempDir::new().unwrap(), TempDir::new().unwrap());
    compiles(start(&module, cache.path()));
    compiles(start(&Crafted::around("(core module)"), elsewhere.path()));
    let entry = entries(cache.path()).remove(0);
    let sound = fs::read(&entry).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 3] ^= 1;
    let another = fs::read(&entries(elsewhere.path())[0]).unwrap();
    for bytes in [&flipped, &sound[..sound.len() / 2], &[], &another] {
        fs::write(&entry, bytes).unwrap();
        assert!(compiles(start(&module, cache.path())));
        assert!(fs::read(&entry).unwrap() == sound);
    }
    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    assert!(compiles(start(&module, cache.path())));
    assert!(!compiles(start(&module, cache.path())));
}

#[test]
fn modules_run_with_no_usable_cache() {
    let (module, open) = (Crafted::around(""), TempDir::new().unwrap());
    compiles(start(&module, open.path()));
    fs::set_permissions(open.path().join("compiled-v1"), Permissions::from_mode(0o777)).unwrap();
    let below_a_file = Path::new(&module.path()).join("cache");
    for cache in [open.path(), &below_a_file] {
        start(&module, cache).wait().succeeded().said(&["WASMILL_CACHE_DIR", "compiling", "0 bad"]);
    }
}

#[test]
fn the_entries_used_longest_ago_make_room() {
    let cache = TempDir::new().unwrap();
    compiles(start(&Crafted::around(""), cache.path()));
    let planted =
        [("recent", 600, 1), ("stale", 600, 2), (".tmp-abandoned", 1, 2), (".tmp-in-use", 1, 0)];
    let paths = planted.map(|(name, mib, days)| {
        let path = cache.path().join("compiled-v1").join(name);
        let file = File::create(&path).unwrap();
        file.set_len(mib << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
        path
    });
    compiles(start(&Crafted::around("(core module)"), cache.path()));
    assert_eq!(paths.map(|path| path.exists()), [true, false, false, true]);
    assert_eq!(entries(cache.path()).len(), 4);
}
