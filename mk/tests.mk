# What the black-box tests in host/tests/it need, and their runs on older brokers.

PROBE := host/tests/modules/probe
TEST_MODULES += $(PROBE)/probe.wasm

$(PROBE)/probe.wasm: $(PROBE)/Cargo.toml $(PROBE)/src/lib.rs $(RUST_SDK_SOURCES)
	@$(MAKE) --no-print-directory wasm-target
	cargo build --release --target wasm32-wasip2 --manifest-path $(PROBE)/Cargo.toml $(GUEST_CARGO)
	cp examples/target/wasm32-wasip2/release/probe.wasm $@
