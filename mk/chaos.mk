# Seeded faults against three brokers and three instances in each delivery mode.
# `make test` includes a short run.

SEED ?= 1
FAULTS ?= 300
# The group protocol: classic, or consumer for KIP-848.
PROTOCOL ?= classic

.PHONY: chaos
chaos: host/tests/modules/probe/probe.wasm
	CHAOS_SEED=$(SEED) CHAOS_FAULTS=$(FAULTS) CHAOS_PROTOCOL=$(PROTOCOL) \
		cargo test --locked --workspace --test it -- --ignored chaos::a_long_run
