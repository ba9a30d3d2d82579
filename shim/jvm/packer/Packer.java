import java.io.DataOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import leasewatch.clients.Clients;
import leasewatch.weave.Recipe;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/**
 * A build step: packs the bridge and a renamed copy of ASM for the shim to embed, each class after its parents, and
 * lists the classes to weave. Usage: Packer CLASSES ASM_JAR PACK LIST
 */
public final class Packer {
  private final Map<String, byte[]> unwritten = new TreeMap<>();

  private Packer() {}

  public static void main(String[] args) throws IOException {
    Packer packer = new Packer();
    packer.readAll(Paths.get(args[0]));
    try (FileSystem jar = FileSystems.newFileSystem(Paths.get(args[1]), (ClassLoader) null)) {
      packer.readAll(jar.getPath("/org"));
    }
    try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(Paths.get(args[2])))) {
      while (!packer.unwritten.isEmpty()) packer.write(packer.unwritten.keySet().iterator().next(), out);
    }
    try (PrintWriter out = new PrintWriter(args[3], "UTF-8")) {
      for (int adapter = 0; adapter < Clients.COUNT; adapter++) {
        int id = adapter;
        for (Recipe recipe : Clients.recipesOf(adapter)) {
          out.printf(
              "WovenClass{\"%s\", \"%s\", %d},%n", recipe.suffix, recipe.client == null ? "" : recipe.client, id);
          id += Clients.COUNT;
        }
      }
    }
  }

  private void readAll(Path root) throws IOException {
    Remapper hideAsm = new Remapper() {
      @Override
      public String map(String name) {
        return name.replace("org/objectweb/asm/", "leasewatch/asm/");
      }
    };
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : (Iterable<Path>) files.filter(path -> path.toString().endsWith(".class"))::iterator) {
        ClassReader reader = new ClassReader(Files.readAllBytes(file));
        ClassWriter writer = new ClassWriter(0);
        reader.accept(new ClassRemapper(writer, hideAsm), ClassReader.SKIP_DEBUG);
        unwritten.put(hideAsm.map(reader.getClassName()), writer.toByteArray());
      }
    }
  }

  private void write(String name, DataOutputStream out) throws IOException {
    byte[] bytes = unwritten.remove(name);
    if (bytes == null) return;
    ClassReader reader = new ClassReader(bytes);
    write(reader.getSuperName(), out);
    for (String parent : reader.getInterfaces()) write(parent, out);
    out.writeInt(bytes.length);
    out.write(bytes);
  }
}
