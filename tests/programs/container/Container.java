package com.shop;

import driver.Stage;
import java.io.Closeable;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/** Deploys a Webapp from each class path in "apps", and then undeploys them. It counts live loaders as "leased". */
public final class Container {
  /** As in OSGi: it delegates java.*, and gets only what it imports and what reflection needs. */
  private static final class Bundle extends URLClassLoader {
    Bundle(URL[] classPath) {
      super(classPath, null);
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (name.matches("(java|javax|org\\.ietf|sun\\.reflect|jdk\\.internal\\.reflect)\\..*"))
        return ClassLoader.getSystemClassLoader().loadClass(name);
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }
  }

  private static final List<WeakReference<ClassLoader>> LOADERS = new ArrayList<>();
  private static final List<Closeable> DEPLOYED = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    stage.observe(
        () -> new int[] {(int) LOADERS.stream().filter(one -> one.get() != null).count(), 0, 0}, thrown -> false);
    for (String classPath : stage.option("apps").split(",")) deploy(classPath, stage.url(""));
    stage.checkpoint();
    while (!DEPLOYED.isEmpty()) DEPLOYED.remove(0).close();
    stage.checkpoint();
  }

  private static void deploy(String classPath, String url) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (String path : classPath.split(":")) urls.add(new File(path).toURI().toURL());
    ClassLoader loader = new Bundle(urls.toArray(new URL[0]));
    LOADERS.add(new WeakReference<>(loader));
    DEPLOYED.add((Closeable) loader.loadClass("com.shop.Webapp").getConstructor(String.class).newInstance(url));
  }
}
