# `make fuzz [FUZZ_SECONDS=600]` fuzzes the record-batch parser with libFuzzer, on stable Rust.

FUZZ_SECONDS ?= 600
FUZZ_MANIFEST := --manifest-path core/fuzz/Cargo.toml
FUZZ_COVERAGE := -Cpasses=sancov-module $(addprefix -Cllvm-args=-sanitizer-coverage-, \
	level=4 inline-8bit-counters pc-table trace-compares)

.PHONY: fuzz lint-fuzz
LINT_TARGETS += lint-fuzz

# Naming the target keeps the coverage flags away from build scripts.
fuzz:
	mkdir -p core/fuzz/target/corpus
	RUSTFLAGS="$(FUZZ_COVERAGE)" cargo run --release $(FUZZ_MANIFEST) --target host-tuple -- \
		core/fuzz/target/corpus -artifact_prefix=core/fuzz/target/ -max_total_time=$(FUZZ_SECONDS) \
		-rss_limit_mb=1024 -malloc_limit_mb=300 -timeout=10 -print_final_stats=1

lint-fuzz:
	cargo fmt --check $(FUZZ_MANIFEST)
	cargo clippy $(FUZZ_MANIFEST) -- -D warnings
