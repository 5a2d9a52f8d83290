<?xml version="1.0" encoding="UTF-8"?>
<!-- Only fetches what Fixtures.java needs; `make format-fixtures` runs both. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>wasmill</groupId>
  <artifactId>format-fixtures</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <properties>
    <protobuf.version>4.37.1</protobuf.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.avro</groupId>
      <artifactId>avro</artifactId>
      <version>1.12.2</version>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java-util</artifactId>
      <version>${protobuf.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protoc</artifactId>
      <version>${protobuf.version}</version>
      <type>exe</type>
      <classifier>linux-x86_64</classifier>
    </dependency>
  </dependencies>
</project>
