# The web page of `wasmill serve`: its demo, its checks, and what its test in Chromium needs.

PAGE := host/embedded/page
PAGE_TEST := host/tests/page
# The browser that the test drives: a name on the PATH, or a path.
CHROMIUM ?= chromium
export CHROMIUM

.PHONY: demo-serve chromium lint-page
LINT_TARGETS += lint-page

demo-serve: $(if $(WASMILL_BIN),,build) examples/orders/orders.wasm examples/filter/filter.wasm
	@scripts/demo-serve

test-workspace: chromium $(PAGE_TEST)/node_modules

chromium:
	$(call need-program,$(CHROMIUM),it with apt-get install chromium or name another browser in CHROMIUM)

$(PAGE_TEST)/node_modules: $(PAGE_TEST)/package-lock.json
	$(call need,npm,Node.js 26,https://nodejs.org/)
	npm ci --prefix $(PAGE_TEST) --ignore-scripts --no-audit --no-fund

# lint-js checks the scripts, with the SDK's.
lint-js: $(PAGE_TEST)/node_modules
JS_SOURCES += $(shell find $(PAGE) -name '*.js' -o -name '*.ts') $(wildcard $(PAGE_TEST)/*.ts)

lint-page: $(JS_CHECKS)
	$(JS_CHECKS)/.bin/prettier --check --print-width 100 $(PAGE)/index.html $(PAGE)/style
	shellcheck scripts/demo-serve
