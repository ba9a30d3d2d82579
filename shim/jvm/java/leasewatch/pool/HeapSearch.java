package leasewatch.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import leasewatch.weave.Recipe;

/** Finds the pools, the handles and the threads that exist. Each walk pauses the JVM. */
final class HeapSearch {
  private final Map<Class<?>, List<Client>> managerTypes = new HashMap<>();
  private final Map<Class<?>, List<Client>> handleTypes = new HashMap<>();
  private final Map<Class<?>, List<Client>> leaseTypes = new HashMap<>();
  private final Set<Class<?>> types = new HashSet<>();

  // What the last walk found.
  final Map<Object, Pool> pools = new IdentityHashMap<>();
  /** By entry. */
  final Map<Object, Object> handles = new IdentityHashMap<>();
  final List<Thread> threads = new ArrayList<>();
  private final Map<Client, List<Object>> leaseObjects = new IdentityHashMap<>();

  HeapSearch(Class<?>[] loaded) {
    for (Client client : Adapters.clients()) {
      findTypes(loaded, client.handleClass(), client, handleTypes);
      findTypes(loaded, client.leaseClass(), client, leaseTypes);
      leaseObjects.put(client, new ArrayList<>());
      for (Recipe recipe : Adapters.recipesOf(client)) {
        if (recipe.client != null) findTypes(loaded, recipe.suffix.replace('/', '.'), client, managerTypes);
      }
    }
    for (Class<?> type : loaded) {
      if (Thread.class.isAssignableFrom(type)) types.add(type);
    }
  }

  private static native Object[] instancesOf(Class<?>[] types);

  private void findTypes(Class<?>[] loaded, String suffix, Client client, Map<Class<?>, List<Client>> found) {
    for (Class<?> type : loaded) {
      if (!descendsFrom(type, suffix)) continue;
      if (!found.containsKey(type)) found.put(type, new ArrayList<>());
      found.get(type).add(client);
      types.add(type);
    }
  }

  private static boolean descendsFrom(Class<?> type, String suffix) {
    for (Class<?> parent = type; parent != null && suffix != null; parent = parent.getSuperclass()) {
      if (parent.getName().endsWith(suffix)) return true;
    }
    return false;
  }

  boolean mayFindPools() {
    return !managerTypes.isEmpty();
  }

  /** Null if that cannot be read, or not just now. */
  Collection<?> leasedEntries(Client client, Object manager) throws Exception {
    Collection<?> listed = client.leasedEntries(manager);
    return listed != null ? listed : client.leasedAmong(manager, leaseObjects.get(client));
  }

  void walk() throws Exception {
    handles.clear();
    threads.clear();
    for (List<Object> objects : leaseObjects.values()) objects.clear();
    for (Object found : instancesOf(types.toArray(new Class<?>[0]))) {
      if (found instanceof Thread && ((Thread) found).isAlive()) threads.add((Thread) found);
      for (Client client : handleTypes.getOrDefault(found.getClass(), Collections.emptyList())) {
        Object entry = client.entryOfHandle(found);
        if (entry != null) handles.put(entry, found);
      }
      for (Client client : leaseTypes.getOrDefault(found.getClass(), Collections.emptyList())) {
        leaseObjects.get(client).add(found);
      }
      for (Client client : managerTypes.getOrDefault(found.getClass(), Collections.emptyList())) {
        Pool pool = Pool.of(client, found);
        if (pool != null) pools.put(found, pool);
      }
    }
  }
}
