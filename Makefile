# `make demo`, `make test` and `make bench` are the ways in; mk/ holds the parts.

.DEFAULT_GOAL := build
.PHONY: build demo test test-workspace lint lint-workspace prerequisites
# Each step uses every core already.
.NOTPARALLEL:

include $(sort $(wildcard mk/*.mk))

build: prerequisites
	cargo build --release --locked

prerequisites:
	@scripts/prerequisites

demo: build examples/orders/orders.wasm
	@target/release/wasmill demo examples/orders/orders.wasm examples/orders/input.jsonl

test: test-workspace $(TEST_TARGETS)

# `make test-workspace ONLY=replay` runs the tests with that in their name.
test-workspace: prerequisites examples $(TEST_MODULES)
	cargo test --workspace --locked --no-run
	scripts/with-kafka cargo test --workspace --locked --no-fail-fast -- --test-threads 6 $(ONLY)

lint: lint-workspace $(LINT_TARGETS)

lint-workspace: prerequisites
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/prerequisites scripts/with-kafka
