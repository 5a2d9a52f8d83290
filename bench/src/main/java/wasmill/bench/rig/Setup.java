package wasmill.bench.rig;

import wasmill.bench.data.Workload;
import wasmill.bench.peers.Job.Goal;
import wasmill.bench.peers.RewriteForm;

/** How one system is launched. Only the goal and the group mean anything to wasmill. */
public record Setup(
    Engine engine, Goal goal, String collector, int heap, RewriteForm form, boolean grouped) {

  public static final int AMPLE_HEAP = 1536;

  public static Setup fastest(Engine engine, Workload workload, Tuning tuning) {
    if (engine == Engine.WASMILL) {
      return new Setup(engine, Goal.THROUGHPUT, null, 0, null, true);
    }
    Tuning.Jvm jvm = tuning.jvm(engine, workload);
    return new Setup(
        engine, Goal.THROUGHPUT, jvm.collector(), AMPLE_HEAP, tuning.form(workload), true);
  }

  public static Setup smallest(Engine engine, Workload workload, Tuning tuning) {
    Setup setup = fastest(engine, workload, tuning);
    if (engine == Engine.WASMILL) {
      return setup;
    }
    Tuning.Jvm jvm = tuning.jvm(engine, workload);
    return setup.with(jvm.smallestCollector(), jvm.smallestHeap());
  }

  public Setup with(String collector, int heap) {
    return new Setup(engine, goal, collector, heap, form, grouped);
  }

  public Setup with(Goal goal) {
    return new Setup(engine, goal, collector, heap, form, grouped);
  }

  public Setup with(RewriteForm form) {
    return new Setup(engine, goal, collector, heap, form, grouped);
  }

  public Setup withoutGroup() {
    return new Setup(engine, goal, collector, heap, form, false);
  }
}
