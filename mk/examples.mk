# The Rust SDK and the Rust examples, which are cargo workspaces of their own.

RUST_EXAMPLES := $(patsubst examples/%/pipeline.toml,%,$(wildcard \
	$(patsubst %/Cargo.toml,%/pipeline.toml,$(wildcard examples/*/Cargo.toml))))
RUST_MODULES := $(foreach name,$(RUST_EXAMPLES),examples/$(name)/$(name).wasm)
RUST_SDK_SOURCES := $(shell find guest-sdk/rust wit -type f) examples/Cargo.toml examples/Cargo.lock
# One folder for both workspaces, so that what they have in common builds once.
GUEST_CARGO := --locked --target-dir examples/target

.PHONY: examples wasm-target test-rust-sdk lint-rust-sdk fuzz-json format-fixtures
TEST_MODULES += guest-sdk/json-checks/json-checks.wasm
TEST_TARGETS += test-rust-sdk
LINT_TARGETS += lint-rust-sdk

examples: $(RUST_MODULES)

# The argument is the module's folder.
define rust-module
$(1)/$(notdir $(1)).wasm: $(shell find $(1) -name '*.rs' -o -name Cargo.toml) $(RUST_SDK_SOURCES) | wasm-target
	cargo build --release --target wasm32-wasip2 --manifest-path $(1)/Cargo.toml $(GUEST_CARGO)
	cp examples/target/wasm32-wasip2/release/$(subst -,_,$(notdir $(1))).wasm $$@
endef
$(foreach folder,$(RUST_EXAMPLES:%=examples/%) guest-sdk/json-checks,$(eval $(call rust-module,$(folder))))
examples/json-to-avro/json-to-avro.wasm: $(wildcard examples/avro/schema/src/*.rs)

wasm-target:
	@command -v cargo >/dev/null || { echo "Rust is missing: install it from https://rustup.rs" >&2; exit 1; }
	@test -d "$$(rustc --print target-libdir --target wasm32-wasip2)" || rustup target add wasm32-wasip2

test-rust-sdk:
	cargo test --workspace --manifest-path guest-sdk/Cargo.toml $(GUEST_CARGO)

lint-rust-sdk: wasm-target
	cargo fmt --all --check --manifest-path examples/Cargo.toml
	cargo fmt --all --check --manifest-path guest-sdk/Cargo.toml
	cargo clippy --workspace --all-targets --manifest-path guest-sdk/Cargo.toml $(GUEST_CARGO) -- -D warnings
	cargo clippy -p wasmill-sdk --target wasm32-wasip2 --manifest-path guest-sdk/Cargo.toml $(GUEST_CARGO) -- -D warnings
	cargo clippy --keep-going --workspace --target wasm32-wasip2 --manifest-path examples/Cargo.toml $(GUEST_CARGO) -- -D warnings

FUZZ_SECONDS ?= 120
FUZZ_FLAGS := -Cdebug-assertions -Cpasses=sancov-module $(addprefix -Cllvm-args=-sanitizer-coverage-,\
	level=3 inline-8bit-counters pc-table trace-compares)

# Naming the target keeps the flags away from build scripts. libFuzzer needs a C++ compiler.
fuzz-json:
	mkdir -p examples/target/json-corpus
	RUSTFLAGS='$(FUZZ_FLAGS)' cargo run --release --config profile.release.lto=false --target host-tuple \
		--manifest-path guest-sdk/json-checks/Cargo.toml --features libfuzzer-sys $(GUEST_CARGO) -- \
		examples/target/json-corpus -max_total_time=$(FUZZ_SECONDS) -max_len=300 -artifact_prefix=examples/target/

# Writes the Avro and Protobuf inputs again with Java's libraries, after a change to what is expected.
format-fixtures:
	cd host/tests/formats && mvn -q dependency:copy-dependencies -Dmdep.stripVersion \
		&& install target/dependency/protoc-*.exe target/protoc \
		&& mkdir -p target/include \
		&& (cd target/include && jar xf ../dependency/protobuf-java.jar google) \
		&& java -cp 'target/dependency/*' Fixtures.java avro protobuf $(CURDIR)/examples/avro $(CURDIR)/examples/protobuf
	cp examples/avro/input.jsonl examples/json-to-avro/expected.jsonl
