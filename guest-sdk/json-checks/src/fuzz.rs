//! `make fuzz-json` runs this.

#![no_main]

libfuzzer_sys::fuzz_target!(
    init: seed_corpus(),
    |text: &[u8]| { json_checks::agree(&mut Default::default(), text, text.len() as u64); }
);

/// Fills the folder that is named first on the command line.
fn seed_corpus() {
    let corpus = std::path::PathBuf::from(std::env::args().nth(1).expect("a corpus folder"));
    if corpus.is_dir() {
        for seed in 0..200 {
            std::fs::write(corpus.join(seed.to_string()), json_checks::generate(seed)).unwrap();
        }
    }
}
