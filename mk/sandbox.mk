# The misbehaving module of the sandbox's tests.

ROGUE := host/tests/modules/rogue
TEST_MODULES += $(ROGUE)/rogue.wasm

$(ROGUE)/rogue.wasm: $(ROGUE)/Cargo.toml $(ROGUE)/src/lib.rs wit/wasmill.wit examples/Cargo.lock | wasm-target
	cargo build --release --target wasm32-wasip2 --manifest-path $(ROGUE)/Cargo.toml $(GUEST_CARGO)
	cp examples/target/wasm32-wasip2/release/rogue.wasm $@
