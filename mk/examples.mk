# The Rust SDK and the Rust examples, which are cargo workspaces of their own.

RUST_EXAMPLES := $(patsubst examples/%/pipeline.toml,%,$(wildcard \
	$(patsubst %/Cargo.toml,%/pipeline.toml,$(wildcard examples/*/Cargo.toml))))
RUST_MODULES := $(foreach name,$(RUST_EXAMPLES),examples/$(name)/$(name).wasm)
RUST_SDK_SOURCES := $(shell find guest-sdk/rust wit -type f) examples/Cargo.toml examples/Cargo.lock
# One folder for both workspaces, so that what they have in common builds once.
GUEST_CARGO := --locked --target-dir examples/target

.PHONY: examples wasm-target test-rust-sdk lint-rust-sdk
TEST_TARGETS += test-rust-sdk
LINT_TARGETS += lint-rust-sdk

examples: $(RUST_MODULES)

define rust-example
examples/$(1)/$(1).wasm: $(shell find examples/$(1)/src examples/$(1)/Cargo.toml -type f) $(RUST_SDK_SOURCES) | wasm-target
	cargo build --release --target wasm32-wasip2 --manifest-path examples/$(1)/Cargo.toml $(GUEST_CARGO)
	cp examples/target/wasm32-wasip2/release/$(subst -,_,$(1)).wasm $$@
endef
$(foreach name,$(RUST_EXAMPLES),$(eval $(call rust-example,$(name))))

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
	cargo clippy --workspace --target wasm32-wasip2 --manifest-path examples/Cargo.toml $(GUEST_CARGO) -- -D warnings
