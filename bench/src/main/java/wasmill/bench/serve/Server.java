package wasmill.bench.serve;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import wasmill.bench.rig.Cluster;
import wasmill.bench.rig.Rig;
import wasmill.bench.rig.Usage;

/** One node of a fleet of its own, with an empty cache of compiled modules. */
final class Server implements AutoCloseable {
  static final String ADMIN_TOKEN = "the-benchmarks-own-token";
  private static final Pattern LISTENING = Pattern.compile("listening on (\\S+)\n");

  final Usage usage;
  final Path folder;
  private final Process process;
  private final String url;
  private final HttpClient http = HttpClient.newHttpClient();

  Server(Rig rig) throws IOException, InterruptedException {
    String fleet = Rig.freshName("fleet");
    folder = Files.createDirectory(rig.scratch.resolve(fleet));
    Path log = folder.resolve("log");
    var command = new ProcessBuilder(Rig.WASMILL, "serve", "-b", rig.cluster.brokers);
    command.command().addAll(List.of("--fleet", fleet, "--listen", "127.0.0.1:0"));
    command.command().addAll(rig.options.wasmillFlags());
    command.environment().put("WASMILL_ADMIN_TOKEN", ADMIN_TOKEN);
    command.environment().put("WASMILL_CACHE_DIR", folder.resolve("cache").toString());
    process = command.redirectError(log.toFile()).start();
    usage = new Usage(process.pid());
    while (!Files.readString(log).contains("slots")) {
      if (!process.isAlive()) {
        throw new IOException("the server has ended:\n" + Files.readString(log));
      }
      Thread.sleep(50);
    }
    url = LISTENING.matcher(Files.readString(log)).results().findFirst().orElseThrow().group(1);
  }

  /** Returns the token of a tenant that may use the benchmark's topics. */
  String addTenant(String... quotas) throws IOException, InterruptedException {
    var words = new ArrayList<>(List.of("tenant", "add", Rig.freshName("tenant")));
    words.addAll(List.of("--grant-read", "in-*", "--grant-write", "out-*"));
    words.addAll(List.of(quotas));
    return call(ADMIN_TOKEN, words.toArray(String[]::new));
  }

  /** Runs a client command to its end. */
  String call(String token, String... words) throws IOException, InterruptedException {
    var command = new ProcessBuilder(Rig.WASMILL, "--log-level", "error");
    command.command().addAll(List.of(words));
    command.environment().put("WASMILL_SERVER", url);
    command.environment().put("WASMILL_TOKEN", token);
    return Cluster.output(command);
  }

  /** {@code more} are further lines of the pipeline file, with dotted keys. */
  void deploy(String token, String input, String output, Path module, String more, String... flags)
      throws IOException, InterruptedException {
    String text =
        """
        name = "%s"
        source.topics = ["%s"]
        sink.topic = "%1$s"
        transforms.module = "%s"
        %s
        """
            .formatted(output, input, module.toAbsolutePath(), more);
    Path file = Files.writeString(folder.resolve(output + ".toml"), text);
    var words = new ArrayList<>(List.of("deploy", file.toString()));
    words.addAll(List.of(flags));
    call(token, words.toArray(String[]::new));
  }

  JsonNode get(String token, String path) throws IOException, InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(url + "/api/v1/" + path));
    request.header("Authorization", "Bearer " + token);
    var reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (reply.statusCode() != 200) {
      throw new IOException(path + ": " + reply.body());
    }
    return JsonMapper.shared().readTree(reply.body());
  }

  @Override
  public void close() {
    http.close();
    process.destroyForcibly().onExit().join();
  }
}
