# The benchmark, and the linters for the project's Java and its Kafka script.

BENCH_SOURCES := $(shell find bench/src -name '*.java')
JAVA_FORMAT_VERSION := 2.0.0
JAVA_FORMAT := bench/target/google-java-format-$(JAVA_FORMAT_VERSION)-all-deps.jar
# Flink's connector reaches into the Kafka client, so it gets the one that it was released with.
FLINK_CLIENT_VERSION := 4.2.0
FLINK_CLIENT := bench/target/flink/kafka-clients-$(FLINK_CLIENT_VERSION).jar
need-program = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)" >&2; exit 1; }

.PHONY: bench bench-wide bench-serve bench-tune soak test-bench lint-bench
TEST_TARGETS += test-bench
LINT_TARGETS += lint-bench

# Only the whole run is published, unless ARGS has --publish.
BENCH_FLAGS = $(if $(ONLY),--only $(ONLY),$(if $(ARGS),,--publish)) $(ARGS)

bench: examples $(if $(WASMILL_BIN),,build)
	bench/run measure $(BENCH_FLAGS)

bench-wide: examples host/tests/modules/probe/probe.wasm $(if $(WASMILL_BIN),,build)
	bench/run wide --repeats 1 $(BENCH_FLAGS)

bench-serve: examples host/tests/modules/probe/probe.wasm $(if $(WASMILL_BIN),,build)
	bench/run serve $(ARGS)

soak: examples $(if $(WASMILL_BIN),,build)
	bench/run soak $(ARGS)

bench-tune:
	bench/run tune --only copy --repeats 1 --scale 0.25
	bench/run forms --repeats 1 --scale 0.4

# `cargo test` builds the same binary; `cargo build` would compile it again, with other features.
test-bench: examples
	$(if $(WASMILL_BIN),,cargo test --workspace --locked --no-run)
	WASMILL_BIN=$(or $(WASMILL_BIN),target/debug/wasmill) bench/run check

lint-bench: bench/target/built $(JAVA_FORMAT)
	$(call need-program,shellcheck,ShellCheck)
	java -XX:TieredStopAtLevel=1 -jar $(JAVA_FORMAT) --dry-run --set-exit-if-changed \
		$$(git ls-files '*.java')
	shellcheck -x bench/run scripts/kafka $$(grep -l '^# shellcheck shell=' scripts/kafka.d/*)

bench/target/classpath: bench/pom.xml
	$(call need-program,mvn,Maven 3.10)
	mvn -B -q -f $< dependency:build-classpath -Dmdep.outputFile=target/classpath
	touch $@

$(FLINK_CLIENT):
	$(call need-program,mvn,Maven 3.10)
	rm -rf $(@D)
	mvn -B -q -f bench/pom.xml dependency:copy -DoutputDirectory=target/flink \
		-Dartifact=org.apache.kafka:kafka-clients:$(FLINK_CLIENT_VERSION)
	touch $@

bench/target/built: bench/target/classpath $(FLINK_CLIENT) $(BENCH_SOURCES)
	$(call need-program,javac,Java 25)
	rm -rf bench/target/classes
	@javac -J-XX:TieredStopAtLevel=1 --release 25 -proc:none -Xlint:all,-path,-classfile -Werror \
		-cp "$$(cat $<)" -d bench/target/classes $(BENCH_SOURCES)
	touch $@

$(JAVA_FORMAT):
	$(call need-program,mvn,Maven 3.10)
	mvn -B -q -f bench/pom.xml dependency:copy -DoutputDirectory=target \
		-Dartifact=com.google.googlejavaformat:google-java-format:$(JAVA_FORMAT_VERSION):jar:all-deps
