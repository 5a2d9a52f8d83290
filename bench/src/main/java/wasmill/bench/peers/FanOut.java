package wasmill.bench.peers;

import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import wasmill.bench.data.Workload;

/** The work of the jobs that need more than one value for another: each output and its topic. */
@FunctionalInterface
interface FanOut {
  void apply(byte[] value, BiConsumer<String, byte[]> emit);

  static boolean isNeeded(Workload workload) {
    return switch (workload) {
      case HEADERS, SPLIT, ROUTES, DEAD_LETTERS -> true;
      default -> false;
    };
  }

  static FanOut of(Job job) {
    String main = job.output();
    String side = job.workload().outputs(main).getLast();
    return switch (job.workload().task) {
      case SPLIT -> (value, emit) -> split(value, main, emit);
      case ROUTE -> (value, emit) -> emit.accept(value[2] == ':' ? side : main, value);
      default -> settingAside(job.work(), main, side);
    };
  }

  private static FanOut settingAside(UnaryOperator<byte[]> work, String main, String side) {
    return (value, emit) -> {
      byte[] output;
      try {
        output = work.apply(value);
      } catch (IndexOutOfBoundsException _) {
        emit.accept(side, value);
        return;
      }
      emit.accept(main, output);
    };
  }

  private static void split(byte[] value, String topic, BiConsumer<String, byte[]> emit) {
    int start = 0;
    for (int at = 0; at <= value.length; at++) {
      if (at == value.length || value[at] == ',') {
        emit.accept(topic, Arrays.copyOfRange(value, start, at));
        start = at + 1;
      }
    }
  }
}
