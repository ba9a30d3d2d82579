package com.shop;

import driver.Stage;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;

/** Prints what a service can call or read of the shim's classes that its arguments name. */
public final class Intruder {
  public static void main(String[] args) throws Exception {
    new PoolingHttpClientConnectionManager().close();
    for (String name : new Stage(args).option("classes").split(",")) {
      Class<?> type = Class.forName(name, false, null);
      if (Modifier.isPublic(type.getModifiers())) System.out.println(name);
      List<AccessibleObject> members = new ArrayList<>();
      Collections.addAll(members, type.getDeclaredMethods());
      Collections.addAll(members, type.getDeclaredFields());
      Collections.addAll(members, type.getDeclaredConstructors());
      for (AccessibleObject member : members) {
        if (member.trySetAccessible()) System.out.println(((java.lang.reflect.Member) member).getName());
      }
    }
  }
}
