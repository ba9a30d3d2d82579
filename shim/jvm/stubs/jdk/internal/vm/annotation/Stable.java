package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/**
 * Tells HotSpot, in a class of the boot loader, that a field and the elements of an array are set at most once, so
 * that compiled code may treat them as constants. JDK 8 ignores it. Only compiled against.
 */
@Retention(RetentionPolicy.RUNTIME)
public @interface Stable {}
