import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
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
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The classes that the shim embeds, ASM's included. They can read any field of any object, so all move into java.lang,
 * where no other code may come, and only the calls that woven code makes stay public.
 */
final class ClassPack {
  private static final String HOOK = "java/lang/LeasewatchHook";

  private final Map<String, byte[]> classes = new TreeMap<>();
  private final Map<String, Set<String>> mentions = new HashMap<>();
  private final Map<String, List<String>> parents = new HashMap<>();

  void readAll(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : (Iterable<Path>) files.filter(path -> path.toString().endsWith(".class"))::iterator) {
        read(new ClassReader(Files.readAllBytes(file)));
      }
    }
  }

  private void read(ClassReader reader) {
    Set<String> mentioned = new TreeSet<>();
    Remapper move = new Remapper() {
      @Override
      public String map(String name) {
        String own = ownName(name);
        mentioned.add(own);
        return nameInJvm(own);
      }
    };
    ClassNode node = new ClassNode();
    reader.accept(new ClassRemapper(node, move), ClassReader.SKIP_DEBUG);
    hide(node);
    ClassWriter writer = new ClassWriter(0);
    node.accept(writer);
    String name = ownName(reader.getClassName());
    List<String> own = new ArrayList<>(Arrays.asList(reader.getInterfaces()));
    own.add(reader.getSuperName());
    own.replaceAll(ClassPack::ownName);
    parents.put(name, own);
    classes.put(name, writer.toByteArray());
    mentions.put(name, mentioned);
  }

  private static String ownName(String name) {
    return name.replace("org/objectweb/asm/", "leasewatch/asm/");
  }

  static String nameInJvm(String name) {
    return name.matches("leasewatch/.+/.+") ? "java/lang/" + name.replace('/', '$') : name;
  }

  private static void hide(ClassNode node) {
    if (node.name.equals(HOOK)) {
      for (FieldNode field : node.fields) field.access &= ~Opcodes.ACC_PUBLIC;
      for (MethodNode method : node.methods) method.access &= ~Opcodes.ACC_PROTECTED;
    } else {
      node.access &= ~Opcodes.ACC_PUBLIC;
    }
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
    for (String parent : parents.get(name)) order(parent, ordered);
    ordered.add(name);
  }
}
