package leasewatch.weave;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Edits methods in place and adds no member, so that a class can also be woven after it has loaded. */
public final class Weaver {
  private static final int MAJOR_VERSION_OFFSET = 6;

  private Weaver() {}

  /** Null if the class lacks something that the recipe names. */
  public static byte[] weave(byte[] original, Recipe recipe) {
    // ASM refuses versions newer than itself, though nothing that it edits here has changed since.
    byte[] readable = original.clone();
    readable[MAJOR_VERSION_OFFSET + 1] = (byte) Math.min(original[MAJOR_VERSION_OFFSET + 1], Opcodes.V17);
    ClassReader reader = new ClassReader(readable);

    Survey survey = new Survey(recipe);
    reader.accept(survey, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
    if (!survey.foundEnough()) return null;

    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new Editor(writer, survey), ClassReader.EXPAND_FRAMES);
    byte[] woven = writer.toByteArray();
    woven[MAJOR_VERSION_OFFSET + 1] = original[MAJOR_VERSION_OFFSET + 1];
    return woven;
  }

  /** What one method needs. */
  static final class Plan {
    final List<Recipe.Point> points = new ArrayList<>();
    boolean isStatic;
    int maxLocals;
  }

  private static final class Survey extends ClassVisitor {
    final Recipe recipe;
    final Set<Recipe.Point> found = new HashSet<>();
    final Map<String, Plan> plans = new HashMap<>();

    Survey(Recipe recipe) {
      super(Opcodes.ASM9);
      this.recipe = recipe;
    }

    boolean foundEnough() {
      for (Recipe.Point point : recipe.points) {
        if (!point.optional && !found.contains(point)) return false;
      }
      return !found.isEmpty();
    }

    private static boolean isIn(Recipe.Point point, String name, String descriptor, boolean isStatic) {
      if (point.method == null) return !isStatic && !name.equals("<init>");
      return point.method.matches(name, descriptor)
          || point.callee != null && point.method.matchesMoved(name, descriptor);
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String generics, String[] thrown) {
      if ((access & (Opcodes.ACC_BRIDGE | Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE)) != 0) {
        return null;
      }
      final String key = name + descriptor;
      final Plan plan = new Plan();
      plan.isStatic = (access & Opcodes.ACC_STATIC) != 0;
      final List<Recipe.Point> calls = new ArrayList<>();
      for (Recipe.Point point : recipe.points) {
        if (isIn(point, name, descriptor, plan.isStatic)) (point.callee == null ? plan.points : calls).add(point);
      }
      if (plan.points.isEmpty() && calls.isEmpty()) return null;

      return new MethodVisitor(Opcodes.ASM9) {
        @Override
        public void visitMethodInsn(int opcode, String owner, String callee, String arguments, boolean isInterface) {
          for (Recipe.Point point : calls) {
            if (!plan.points.contains(point) && point.callee.matches(callee, arguments)) plan.points.add(point);
          }
        }

        @Override
        public void visitMaxs(int maxStack, int maxLocals) {
          plan.maxLocals = maxLocals;
          found.addAll(plan.points);
          if (!plan.points.isEmpty()) plans.put(key, plan);
        }
      };
    }
  }

  private static final class Editor extends ClassVisitor {
    private final Survey survey;
    private boolean hasFrames;

    Editor(ClassWriter writer, Survey survey) {
      super(Opcodes.ASM9, writer);
      this.survey = survey;
    }

    @Override
    public void visit(int version, int access, String name, String generics, String parent, String[] interfaces) {
      hasFrames = (version & 0xffff) >= Opcodes.V1_6;
      super.visit(version, access, name, generics, parent, interfaces);
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String generics, String[] thrown) {
      MethodVisitor next = super.visitMethod(access, name, descriptor, generics, thrown);
      Plan plan = survey.plans.get(name + descriptor);
      return plan == null ? next : new MethodEditor(next, name, descriptor, plan, hasFrames);
    }
  }
}
