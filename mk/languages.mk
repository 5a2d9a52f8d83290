# The Python, JavaScript and Go SDKs, their examples, and the suite that all four SDKs must pass.

LANGUAGE_EXAMPLES := $(foreach lang,python js go,examples/orders-$(lang)/orders-$(lang).wasm)
CONFORMANCE := guest-sdk/conformance
TEMPLATES := host/embedded/templates
MODULE_BUILDER ?= target/debug/wasmill

.PHONY: module-builder test-go-sdk lint-python lint-js lint-go
TEST_MODULES += $(LANGUAGE_EXAMPLES) $(foreach lang,rust python js go,$(CONFORMANCE)/$(lang)/conformance.wasm)
TEST_TARGETS += test-go-sdk
LINT_TARGETS += lint-python lint-js lint-go

examples: $(LANGUAGE_EXAMPLES)

# With the tests' features, so that the dependencies are compiled once for both.
module-builder:
	cargo test --workspace --locked --test it --no-run

sources-in = $(shell find $(1) \( -name '.?*' -o -name node_modules -o -name '*.wasm' -o -name '*.jsonl' \) -prune -o -type f -print)

# The module, and its language.
define built-module
$(1): $(call sources-in,$(dir $(1)) guest-sdk/$(2) wit host/src/project) | module-builder
	$(MODULE_BUILDER) build $$(@D)
endef
$(foreach lang,python js go,$(eval $(call built-module,examples/orders-$(lang)/orders-$(lang).wasm,$(lang))))
$(foreach lang,rust python js go,$(eval $(call built-module,$(CONFORMANCE)/$(lang)/conformance.wasm,$(lang))))
$(CONFORMANCE)/rust/conformance.wasm: | wasm-target

need = @command -v $(1) >/dev/null || { echo "$(2) is missing: install it from $(3)" >&2; exit 1; }

PYTHON_CHECKS := target/python-checks
PYTHON_MODULES := examples/orders-python/main.py $(CONFORMANCE)/python/main.py $(wildcard $(TEMPLATES)/*/python/main.py)
PYTHON_CONFIG := guest-sdk/python/pyproject.toml
MYPY := MYPYPATH=guest-sdk/python:$(PYTHON_CHECKS)/bindings $(PYTHON_CHECKS)/bin/mypy --config-file $(PYTHON_CONFIG) --cache-dir $(PYTHON_CHECKS)/cache

$(PYTHON_CHECKS)/bindings: guest-sdk/python/checks.txt wit/wasmill.wit
	$(call need,python3,Python 3.15,https://www.python.org/downloads/)
	python3 -m venv --clear $(PYTHON_CHECKS)
	$(PYTHON_CHECKS)/bin/pip install --quiet --disable-pip-version-check -r $<
	$(PYTHON_CHECKS)/bin/componentize-py -d wit -w imports bindings $@

lint-python: $(PYTHON_CHECKS)/bindings
	$(PYTHON_CHECKS)/bin/ruff format --check --no-cache --config $(PYTHON_CONFIG) guest-sdk/python $(PYTHON_MODULES)
	$(PYTHON_CHECKS)/bin/ruff check --no-cache --config $(PYTHON_CONFIG) guest-sdk/python $(PYTHON_MODULES)
	$(MYPY) guest-sdk/python
	for module in $(PYTHON_MODULES); do $(MYPY) $$module || exit; done

JS_CHECKS := guest-sdk/node_modules
JS_SOURCES := guest-sdk/js/build.ts guest-sdk/js/src $(CONFORMANCE)/js/src examples/orders-js/src $(wildcard $(TEMPLATES)/*/js/src)

$(JS_CHECKS): guest-sdk/package-lock.json
	$(call need,npm,Node.js 26,https://nodejs.org/)
	npm ci --prefix guest-sdk --ignore-scripts --no-audit --no-fund

lint-js: $(JS_CHECKS)
	$(JS_CHECKS)/.bin/prettier --check --print-width 100 $(JS_SOURCES) guest-sdk/eslint.config.js
	$(JS_CHECKS)/@typescript/native/bin/tsc -p guest-sdk
	$(JS_CHECKS)/.bin/eslint --config guest-sdk/eslint.config.js $(JS_SOURCES)

GO_MODULES := examples/orders-go/main.go $(wildcard $(TEMPLATES)/*/go/main.go)
GO_VET := GOOS=wasip1 GOARCH=wasm go vet -trimpath

test-go-sdk:
	$(call need,go,Go 1.27,https://go.dev/dl/)
	cd guest-sdk/go && go test ./jsonview

lint-go:
	$(call need,go,Go 1.27,https://go.dev/dl/)
	! gofmt -l guest-sdk/go $(CONFORMANCE)/go/main.go $(GO_MODULES) | grep .
	cd guest-sdk/go && $(GO_VET) ./... && for module in $(GO_MODULES); do $(GO_VET) ../../$$module || exit; done
	cd $(CONFORMANCE)/go && $(GO_VET) .
