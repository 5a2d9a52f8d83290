# A real schema registry for the tests.

APICURIO_VERSION := 2.3.1.Final
APICURIO := target/apicurio
TEST_MODULES += $(APICURIO)/registry.jar

$(APICURIO)/registry.jar:
	$(call need-program,mvn,Maven 3.10)
	mvn -B -q dependency:copy -DoutputDirectory=$(APICURIO) \
		-Dartifact=io.apicurio:apicurio-registry-app:$(APICURIO_VERSION):tar.gz:all
	cd $(APICURIO) && tar -xzf *.tar.gz && rm *.tar.gz && mv *-runner.jar $(@F)
