package wasmill.bench.data;

/** What is done to each value. */
public enum Task {
  COPY,
  FILTER,
  REWRITE,
  AVRO,
  PROTOBUF,
  CSV,
  /** An output for each part between commas. */
  SPLIT,
  /** Values that begin with "eu:" go to the side topic. */
  ROUTE;

  /** Whether outputs are JSON written anew, in which key order and spacing are free. */
  boolean writesJson() {
    return this == REWRITE || this == AVRO || this == PROTOBUF || this == CSV;
  }
}
