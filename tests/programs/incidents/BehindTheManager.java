package com.shop;

import driver.Clients;
import driver.Config;
import driver.Http;
import driver.Stage;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.Future;

/** The pool counts a slot as leased that its manager never handed out, as after a race inside the library. */
public final class BehindTheManager {
  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Http http = Clients.open(stage, new Config()); // site
    http.get(stage.url("")).consume();
    while (http.stats()[2] == 0) Thread.sleep(1);

    Object pool = field(field(http, "manager"), "pool");
    Object route = ((Set<?>) call(pool, "getRoutes")).iterator().next();
    ((Future<?>) call(pool, "lease", route, null)).get();
    http.get(stage.url("")).consume();
    stage.checkpoint();
  }

  private static Object field(Object owner, String name) throws Exception {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  private static Object call(Object target, String name, Object... arguments) throws Exception {
    for (Method method : target.getClass().getMethods()) {
      if (!method.getName().equals(name) || method.getParameterCount() != arguments.length) continue;
      method.setAccessible(true);
      return method.invoke(target, arguments);
    }
    throw new NoSuchMethodException(name);
  }
}
