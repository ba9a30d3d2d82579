import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** The classes that the shim embeds, with ASM under a name of its own. */
final class ClassPack {
  private final Map<String, byte[]> classes = new TreeMap<>();
  private final Map<String, Set<String>> mentions = new HashMap<>();

  void readAll(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : (Iterable<Path>) files.filter(path -> path.toString().endsWith(".class"))::iterator) {
        read(new ClassReader(Files.readAllBytes(file)));
      }
    }
  }

  private void read(ClassReader reader) {
    Set<String> mentioned = new TreeSet<>();
    Remapper hideAsm = new Remapper() {
      @Override
      public String map(String name) {
        String hidden = name.replace("org/objectweb/asm/", "leasewatch/asm/");
        mentioned.add(hidden);
        return hidden;
      }
    };
    ClassWriter writer = new ClassWriter(0);
    reader.accept(new ClassRemapper(writer, hideAsm), ClassReader.SKIP_DEBUG);
    String name = hideAsm.map(reader.getClassName());
    classes.put(name, writer.toByteArray());
    mentions.put(name, mentioned);
  }

  /** In the order of the pack. */
  List<String> names() {
    return new ArrayList<>(classes.keySet());
  }

  int sizeOf(String name) {
    return classes.get(name).length;
  }

  byte[] bytes() throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (byte[] one : classes.values()) all.write(one);
    return all.toByteArray();
  }

  /** These classes and all that they lead to, each after its parents. */
  Set<String> neededBy(Collection<String> roots) {
    Set<String> reached = new TreeSet<>();
    for (String root : roots) reach(root, reached);
    Set<String> ordered = new LinkedHashSet<>();
    for (String name : reached) order(name, ordered);
    return ordered;
  }

  private void reach(String name, Set<String> reached) {
    if (!classes.containsKey(name) || !reached.add(name)) return;
    for (String next : mentions.get(name)) reach(next, reached);
  }

  private void order(String name, Set<String> ordered) {
    if (!classes.containsKey(name) || ordered.contains(name)) return;
    ClassReader reader = new ClassReader(classes.get(name));
    order(reader.getSuperName(), ordered);
    for (String parent : reader.getInterfaces()) order(parent, ordered);
    ordered.add(name);
  }
}
