package wasmill.bench.rig;

import java.util.List;
import wasmill.bench.data.Tally;
import wasmill.bench.data.Workload;

/** Input that waits in Kafka, and the output that is due for it. */
public record Backlog(Workload workload, List<String> topics, long records, Tally expected) {}
