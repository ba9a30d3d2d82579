package leasewatch.weave;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Inserts the calls to the hooks in one method. New locals go above the method's own, and its stack map frames are
 * extended and not recomputed, which would load classes.
 */
final class MethodEditor extends MethodVisitor implements Opcodes {
  private static final String HOOK = "java/lang/LeasewatchHook";
  private static final String OBJECT = "java/lang/Object";
  private static final String BOOLEAN = "java/lang/Boolean";
  private static final String ENTER =
      "(ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;J)Ljava/lang/Object;";
  private static final String RETURNED = "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;)V";
  private static final String THREW = "(Ljava/lang/Throwable;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)V";
  private static final int ENTER_OBJECTS = 3;
  private static final int EXTRA_STACK = 8;

  private final Type[] arguments;
  private final boolean returnsBoolean;
  private final Weaver.Plan plan;
  private final boolean hasFrames;
  private final Recipe.Point around;
  private final long aroundMarks;
  private final Recipe.Point constructed;
  private final int state;
  private final int self;
  private final int firstObject;
  private final int scratch;
  private final Label body = new Label();
  private int locals;

  MethodEditor(MethodVisitor next, String name, String descriptor, Weaver.Plan plan, boolean hasFrames) {
    super(ASM9, next);
    this.arguments = Type.getArgumentTypes(descriptor);
    this.returnsBoolean = descriptor.endsWith(")Z");
    this.plan = plan;
    this.hasFrames = hasFrames;
    around = point(Recipe.Kind.AROUND, null, null);
    aroundMarks = around == null ? 0 : around.method.marks(name, descriptor);
    constructed = point(Recipe.Kind.CONSTRUCTED, null, null);
    state = plan.maxLocals;
    self = state + 1;
    firstObject = state + 2;
    scratch = state + 3;
    locals = scratch;
  }

  private Recipe.Point point(Recipe.Kind kind, String callee, String descriptor) {
    for (Recipe.Point point : plan.points) {
      if (point.kind == kind && (callee == null || point.callee.matches(callee, descriptor))) return point;
    }
    return null;
  }

  @Override
  public void visitCode() {
    mv.visitCode();
    if (around == null) return;
    int firstArgument = plan.isStatic ? 0 : 1;
    loadReceiver();
    mv.visitVarInsn(ASTORE, self);
    loadObjects(arguments, aroundMarks, firstArgument, 1);
    mv.visitVarInsn(ASTORE, firstObject);
    callEnter(around, arguments, aroundMarks, firstArgument);
    mv.visitVarInsn(ASTORE, state);
    mv.visitLabel(body);
  }

  @Override
  public void visitFrame(int type, int localCount, Object[] localTypes, int stackCount, Object[] stackTypes) {
    Object[] frame = Arrays.copyOf(localTypes, localCount);
    if (around != null) frame = withOwnLocals(frame);
    mv.visitFrame(type, frame.length, frame, stackCount, stackTypes);
  }

  private Object[] withOwnLocals(Object[] original) {
    List<Object> frame = new ArrayList<>(Arrays.asList(original));
    int slots = 0;
    for (Object type : original) slots += LONG.equals(type) || DOUBLE.equals(type) ? 2 : 1;
    for (; slots < scratch; slots++) frame.add(slots < state ? TOP : OBJECT);
    return frame.toArray();
  }

  @Override
  public void visitInsn(int opcode) {
    boolean returns = opcode >= IRETURN && opcode <= RETURN;
    if (returns && constructed != null) showStack(constructed, new Type[0], 0);
    if (returns && around != null) {
      mv.visitInsn(opcode == ARETURN || returnsBoolean ? DUP : ACONST_NULL);
      if (returnsBoolean) mv.visitMethodInsn(INVOKESTATIC, BOOLEAN, "valueOf", "(Z)L" + BOOLEAN + ';', false);
      pushCall(around);
      mv.visitMethodInsn(INVOKESTATIC, HOOK, "returned", RETURNED, false);
    }
    mv.visitInsn(opcode);
  }

  @Override
  public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
    Recipe.Point before = point(Recipe.Kind.BEFORE_CALL, name, descriptor);
    if (before != null) showStack(before, Type.getArgumentTypes(descriptor), before.callee.marks(name, descriptor));
    mv.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
    Recipe.Point after = point(Recipe.Kind.AFTER_CALL, name, descriptor);
    if (after != null) showStack(after, new Type[] {Type.getReturnType(descriptor)}, 0);
  }

  @Override
  public void visitMaxs(int maxStack, int maxLocals) {
    if (around != null) {
      // Declared last, so that the method's own handlers come first.
      Label handler = new Label();
      mv.visitTryCatchBlock(body, handler, handler, null);
      mv.visitLabel(handler);
      Object[] frame = withOwnLocals(new Object[0]);
      if (hasFrames) mv.visitFrame(F_NEW, frame.length, frame, 1, new Object[] {"java/lang/Throwable"});
      mv.visitInsn(DUP);
      pushCall(around);
      mv.visitVarInsn(ALOAD, firstObject);
      mv.visitMethodInsn(INVOKESTATIC, HOOK, "threw", THREW, false);
      mv.visitInsn(ATHROW);
    }
    mv.visitMaxs(maxStack + EXTRA_STACK, locals);
  }

  private void pushCall(Recipe.Point point) {
    mv.visitIntInsn(SIPUSH, point.hook);
    mv.visitVarInsn(ALOAD, state);
    mv.visitVarInsn(ALOAD, self);
  }

  /** Passes the values on top of the stack to a hook, and puts them back. */
  private void showStack(Recipe.Point point, Type[] values, long marks) {
    int slot = scratch;
    for (Type value : values) slot += value.getSize();
    locals = Math.max(locals, slot);
    for (int i = values.length - 1; i >= 0; i--) {
      slot -= values[i].getSize();
      mv.visitVarInsn(values[i].getOpcode(ISTORE), slot);
    }
    callEnter(point, values, marks, scratch);
    mv.visitInsn(POP);
    for (Type value : values) {
      mv.visitVarInsn(value.getOpcode(ILOAD), slot);
      slot += value.getSize();
    }
  }

  private void callEnter(Recipe.Point point, Type[] values, long marks, int firstSlot) {
    mv.visitIntInsn(SIPUSH, point.hook);
    loadReceiver();
    loadObjects(values, marks, firstSlot, ENTER_OBJECTS);
    loadNumber(values, marks, firstSlot);
    mv.visitMethodInsn(INVOKESTATIC, HOOK, "enter", ENTER, false);
  }

  private void loadReceiver() {
    if (plan.isStatic) {
      mv.visitInsn(ACONST_NULL);
    } else {
      mv.visitVarInsn(ALOAD, 0);
    }
  }

  private static boolean isPassed(long marks, int argument) {
    return marks == 0 || (marks >> argument & 1) != 0;
  }

  private void loadObjects(Type[] values, long marks, int firstSlot, int count) {
    int slot = firstSlot;
    int loaded = 0;
    for (int i = 0; i < values.length; i++) {
      Type value = values[i];
      if (loaded < count && isPassed(marks, i) && value.getSort() >= Type.ARRAY) {
        mv.visitVarInsn(ALOAD, slot);
        loaded++;
      }
      slot += value.getSize();
    }
    for (; loaded < count; loaded++) mv.visitInsn(ACONST_NULL);
  }

  private void loadNumber(Type[] values, long marks, int firstSlot) {
    int slot = firstSlot;
    for (int i = 0; i < values.length; i++) {
      Type value = values[i];
      if (isPassed(marks, i) && (value.getSort() <= Type.INT || value.getSort() == Type.LONG)) {
        mv.visitVarInsn(value.getOpcode(ILOAD), slot);
        if (value.getSort() != Type.LONG) mv.visitInsn(I2L);
        return;
      }
      slot += value.getSize();
    }
    mv.visitInsn(LCONST_0);
  }
}
