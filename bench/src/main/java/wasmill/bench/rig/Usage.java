package wasmill.bench.rig;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What Linux has counted for another process. */
public final class Usage {
  private static final MethodHandle CLOCK_OF = libc("clock_getcpuclockid");
  private static final MethodHandle READ_CLOCK = libc("clock_gettime");

  private final int pid;
  private final Path proc;
  private final Map<String, List<Path>> threadsByName = new HashMap<>();

  public Usage(long pid) {
    this.pid = (int) pid;
    proc = Path.of("/proc/" + pid);
  }

  /** User and system time of all its threads, ended ones too. */
  public long cpuNanos() throws IOException {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment clock = arena.allocate(JAVA_INT);
      MemorySegment time = arena.allocate(JAVA_LONG, 2);
      call(CLOCK_OF, pid, clock);
      call(READ_CLOCK, clock.get(JAVA_INT, 0), time);
      return time.getAtIndex(JAVA_LONG, 0) * 1_000_000_000 + time.getAtIndex(JAVA_LONG, 1);
    }
  }

  /** The part of {@link #cpuNanos} that a JVM spent compiling; zero for other programs. */
  public long jitNanos() throws IOException {
    return threadNanos("C[12] Compiler");
  }

  /** The part of {@link #cpuNanos} that a JVM spent collecting garbage. */
  public long gcNanos() throws IOException {
    return threadNanos("GC Thread|G1 |VM Thread");
  }

  private long threadNanos(String prefixes) throws IOException {
    if (!threadsByName.containsKey(prefixes)) {
      threadsByName.put(prefixes, findThreads(prefixes));
    }
    long nanos = 0;
    for (Path thread : threadsByName.get(prefixes)) {
      nanos += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ")[0]);
    }
    return nanos;
  }

  public double peakMebibytes() throws IOException {
    return mebibytes("VmHWM:");
  }

  public double residentMebibytes() throws IOException {
    return mebibytes("VmRSS:");
  }

  public long threads() throws IOException {
    return entries("task");
  }

  public long descriptors() throws IOException {
    return entries("fd");
  }

  private long entries(String folder) throws IOException {
    try (var entries = Files.list(proc.resolve(folder))) {
      return entries.count();
    }
  }

  private double mebibytes(String field) throws IOException {
    for (String line : Files.readAllLines(proc.resolve("status"))) {
      if (line.startsWith(field)) {
        return Long.parseLong(line.replaceAll("\\D", "")) / 1024.0;
      }
    }
    throw new IOException("process " + pid + " has ended");
  }

  private List<Path> findThreads(String prefixes) throws IOException {
    var found = new ArrayList<Path>();
    try (var threads = Files.newDirectoryStream(proc.resolve("task"))) {
      for (Path thread : threads) {
        try {
          if (Files.readString(thread.resolve("comm")).matches("(" + prefixes + ").*\n")) {
            found.add(thread);
          }
        } catch (NoSuchFileException _) {
          // It has just ended, which the JVM's own threads never do.
        }
      }
    }
    return found;
  }

  private void call(MethodHandle function, int number, MemorySegment out) throws IOException {
    int status;
    try {
      status = (int) function.invokeExact(number, out);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
    if (status != 0) {
      throw new IOException("process " + pid + " has ended");
    }
  }

  @SuppressWarnings("restricted")
  private static MethodHandle libc(String name) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
  }
}
