import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import leasewatch.weave.Recipe;

/**
 * A build step. It finds the adapters, and writes the classes that the shim embeds, the tables of registry.h and the
 * docs' matrix. Usage: Packer CLASSES ASM_JAR
 */
public final class Packer {
  private Packer() {}

  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    ClassPack pack = new ClassPack();
    pack.readAll(Paths.get(args[0]));
    try (FileSystem jar = FileSystems.newFileSystem(Paths.get(args[1]), (ClassLoader) null)) {
      pack.readAll(jar.getPath("/org"));
    }
    List<Adapter> adapters = Adapter.among(pack.names());
    Files.write(Paths.get("classes.pack"), pack.bytes());
    Files.write(Paths.get("client-matrix.md"), Matrix.of(adapters).getBytes(StandardCharsets.UTF_8));
    try (PrintWriter out = new PrintWriter("registry.inc", "UTF-8")) {
      writeClasses(pack, adapters, out);
      writeTargets(adapters, out);
    }
  }

  private static void writeClasses(ClassPack pack, List<Adapter> adapters, PrintWriter out) {
    List<String> names = pack.names();
    out.println("inline constexpr auto kPackedClasses = std::to_array<Range>({");
    int offset = 0;
    for (String name : names) {
      out.println("{" + offset + ", " + pack.sizeOf(name) + "},");
      offset += pack.sizeOf(name);
    }
    out.println("});");

    List<String> roots = new ArrayList<>(names);
    roots.removeIf(name -> name.startsWith(Adapter.PACKAGE) || name.startsWith("leasewatch/asm/"));
    Set<String> core = pack.neededBy(roots);
    List<String> needed = new ArrayList<>(core);
    out.println("inline constexpr Range kCoreClasses{0, " + core.size() + "};");
    out.println("inline constexpr auto kAdapters = std::to_array<Adapter>({");
    for (Adapter adapter : adapters) {
      Set<String> own = pack.neededBy(Collections.singleton(adapter.className));
      own.removeAll(core);
      out.println("{\"" + ClassPack.nameInJvm(adapter.className) + "\", {" + needed.size() + ", " + own.size() + "}},");
      needed.addAll(own);
    }
    out.println("});\ninline constexpr auto kNeededClasses = std::to_array<uint16_t>({");
    for (String name : needed) out.println(names.indexOf(name) + ",");
    out.println("});");
  }

  private static void writeTargets(List<Adapter> adapters, PrintWriter out) {
    Map<String, StringBuilder> bySimpleName =
        new TreeMap<>(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()));
    for (int adapter = 0; adapter < adapters.size(); adapter++) {
      List<Recipe> recipes = adapters.get(adapter).recipes;
      for (int i = 0; i < recipes.size(); i++) {
        addTarget(bySimpleName, recipes.get(i).suffix, recipes.get(i).client, adapter + ", " + i);
      }
    }
    Uncovered.besides(adapters).forEach((suffix, name) -> addTarget(bySimpleName, suffix, name, "kNoAdapter, 0"));
    out.println("inline constexpr auto kTargets = std::to_array<Target>({");
    bySimpleName.values().forEach(out::print);
    out.println("});");
  }

  private static void addTarget(Map<String, StringBuilder> bySimpleName, String suffix, String client, String recipe) {
    if (!suffix.contains("/")) throw new IllegalArgumentException(suffix + " needs a \"/\" before the class's name");
    String simpleName = suffix.substring(suffix.lastIndexOf('/') + 1);
    bySimpleName.computeIfAbsent(simpleName, name -> new StringBuilder())
        .append("{\"" + suffix + "\", \"" + (client == null ? "" : client) + "\", " + simpleName.length() + ", "
            + recipe + "},\n");
  }
}
