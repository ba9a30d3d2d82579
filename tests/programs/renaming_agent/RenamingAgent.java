package org.apache.skywalking.lookalike;

import static net.bytebuddy.matcher.ElementMatchers.isAbstract;
import static net.bytebuddy.matcher.ElementMatchers.isDeclaredBy;
import static net.bytebuddy.matcher.ElementMatchers.isMethod;
import static net.bytebuddy.matcher.ElementMatchers.isSynthetic;
import static net.bytebuddy.matcher.ElementMatchers.nameMatches;
import static net.bytebuddy.matcher.ElementMatchers.not;

import java.lang.instrument.Instrumentation;
import java.util.concurrent.Callable;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.implementation.MethodDelegation;
import net.bytebuddy.implementation.bind.annotation.RuntimeType;
import net.bytebuddy.implementation.bind.annotation.SuperCall;

/** Moves the body of every method of the pools and the programs to a new name, in the way that SkyWalking does. */
public final class RenamingAgent {
  private RenamingAgent() {}

  public static void premain(String arguments, Instrumentation instrumentation) {
    new AgentBuilder.Default()
        .type(nameMatches(".*\\.(Pooling\\w*ConnectionManager|InternalHttpClient|HikariPool|ErrorBody|Bursts)"))
        .transform((builder, type, loader, module, domain)
                       -> builder.method(isMethod().and(isDeclaredBy(type)).and(not(isAbstract().or(isSynthetic()))))
                           .intercept(MethodDelegation.to(Interceptor.class)))
        .installOn(instrumentation);
  }

  public static final class Interceptor {
    private Interceptor() {}

    @RuntimeType
    public static Object intercept(@SuperCall Callable<?> original) throws Exception {
      return original.call();
    }
  }
}
