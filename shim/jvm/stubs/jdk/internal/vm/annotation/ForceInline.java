package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Tells HotSpot, in a class of the boot loader, to inline a method. JDK 8 ignores it. Only compiled against. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ForceInline {}
