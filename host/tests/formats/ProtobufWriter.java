import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.util.JsonFormat;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/**
 * Writes a message with the Protobuf library, which must also print it as the JSON it came from.
 */
final class ProtobufWriter {
  static void write(Path schemas, int id, String name, JsonNode value, OutputStream out)
      throws Exception {
    List<Descriptor> declared = compile(schemas, id).getMessageTypes();
    var types = JsonFormat.TypeRegistry.newBuilder().add(declared).build();
    Descriptor type = declared.getFirst();
    var indexes = new ArrayList<Integer>();
    for (String part : (name == null ? type.getName() : name).split("\\.")) {
      type = declared.stream().filter(it -> it.getName().equals(part)).findFirst().get();
      indexes.add(declared.indexOf(type));
      declared =
          type.getNestedTypes().stream().filter(it -> !it.getOptions().getMapEntry()).toList();
    }

    var message = DynamicMessage.newBuilder(type);
    JsonFormat.parser().usingTypeRegistry(types).merge(value.toString(), message);
    String printed = JsonFormat.printer().usingTypeRegistry(types).print(message);
    if (!Fixtures.JSON.readTree(printed).equals(value)) {
      throw new IllegalStateException("Java prints " + printed + " for " + value);
    }

    var coded = CodedOutputStream.newInstance(out);
    // The first message, [0], is written as an empty list.
    List<Integer> written = indexes.equals(List.of(0)) ? List.of() : indexes;
    coded.writeSInt32NoTag(written.size());
    for (int index : written) {
      coded.writeSInt32NoTag(index);
    }
    message.build().writeTo(coded);
    coded.flush();
  }

  private static FileDescriptor compile(Path schemas, int id) throws Exception {
    Path set = Path.of("target/descriptors");
    var protoc =
        new ProcessBuilder(
            "target/protoc",
            "-I" + schemas,
            "-Itarget/include",
            "--include_imports",
            "-o" + set,
            id + ".proto");
    if (protoc.inheritIO().start().waitFor() != 0) {
      throw new IllegalStateException("protoc failed");
    }
    var files = new HashMap<String, FileDescriptor>();
    for (var file : FileDescriptorSet.parseFrom(Files.readAllBytes(set)).getFileList()) {
      var imports =
          file.getDependencyList().stream().map(files::get).toArray(FileDescriptor[]::new);
      files.put(file.getName(), FileDescriptor.buildFrom(file, imports));
    }
    return files.get(id + ".proto");
  }
}
