# What the black-box tests in host/tests/it need, and their runs on older brokers.

PROBE := host/tests/modules/probe
TEST_MODULES += $(PROBE)/probe.wasm

$(PROBE)/probe.wasm: $(PROBE)/Cargo.toml $(PROBE)/src/lib.rs $(RUST_SDK_SOURCES)
	@$(MAKE) --no-print-directory wasm-target
	cargo build --release --target wasm32-wasip2 --manifest-path $(PROBE)/Cargo.toml $(GUEST_CARGO)
	cp examples/target/wasm32-wasip2/release/probe.wasm $@

OLD_KAFKA ?= 2.8.2 3.9.1

# Not part of `make test`. KIP-848 came with Kafka 4.0.
.PHONY: test-old-kafka
test-old-kafka: examples $(PROBE)/probe.wasm
	@set -e; state=$$(mktemp -d); trap 'scripts/kafka down --dir "$$state"' EXIT; \
	for version in $(OLD_KAFKA); do \
		echo "Apache Kafka $$version"; \
		brokers=$$(scripts/kafka up --dir "$$state" --version $$version); \
		WASMILL_TEST_BROKERS=$$brokers cargo test --locked --workspace --test it -- --test-threads 6 \
			main_job:: delivery::exactly_once positions::starts positions::replay positions::reset --skip kip_848; \
		scripts/kafka down --dir "$$state"; \
	done
