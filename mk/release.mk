# The release archive, the three ways to install, and the checks on ops/.

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
OPS_CHECKS := target/ops-checks

.PHONY: dist test-install lint-release lint-ops
LINT_TARGETS += lint-release

dist: build
	scripts/dist $(TARGET_DIR)/release/wasmill $(TARGET_DIR)/dist

# Not part of `make test`: it takes three release builds.
test-install: prerequisites wasm-target
	scripts/with-kafka scripts/test-install

# `cargo package` leaves some files out in silence. This prints any that the binary embeds.
lint-release:
	shellcheck scripts/dist scripts/test-install
	mkdir -p target && cargo package -p wasmill --list --allow-dirty >target/packaged-files
	cd host && ! find -L src embedded wit -type f | grep -Fxvf ../target/packaged-files

# Not part of `make lint`: it needs hadolint and systemd.
lint-ops:
	hadolint ops/Dockerfile
	python3 -m venv $(OPS_CHECKS)
	$(OPS_CHECKS)/bin/pip install --quiet --disable-pip-version-check kubernetes-validate==1.37.0
	$(OPS_CHECKS)/bin/kubernetes-validate --strict ops/kubernetes.yaml
	sed 's|/usr/local/bin/wasmill|/bin/true|' ops/wasmill@.service >$(OPS_CHECKS)/wasmill@.service
	systemd-analyze verify --man=no $(OPS_CHECKS)/wasmill@.service
