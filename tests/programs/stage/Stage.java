package driver;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A test program's options, threads and conversation with the test that started it. */
public final class Stage {
  public interface Task {
    void run() throws Exception;
  }

  private static final long LONGEST_RUN_MS = 300_000;

  /** Whether this is the twin in which the bug is mended. */
  public final boolean fixed;
  private final Map<String, String> options = new HashMap<>();
  private final BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicLong timeouts = new AtomicLong();
  private final AtomicLong leases = new AtomicLong();
  private final AtomicLong failures = new AtomicLong();
  private final ThreadFactory threadFactory;
  private Supplier<int[]> stats = () -> new int[3];
  private Predicate<Throwable> isWaitTimeout = thrown -> false;
  private volatile boolean stopping;
  /** Live objects, for a heap of a given size. */
  private static Object[] ballast;

  /** Arguments are name=value. */
  public Stage(String[] args) throws ReflectiveOperationException {
    for (String arg : args) options.put(arg.substring(0, arg.indexOf('=')), arg.substring(arg.indexOf('=') + 1));
    fixed = is("fixed");
    ballast = new Object[number("ballast", 0)];
    java.util.Arrays.setAll(ballast, index -> new Object());
    threadFactory = is("virtual") ? virtualThreads() : Thread::new;
    Thread watchdog = new Thread(() -> attempt(() -> {
      Thread.sleep(number("lifetime", (int) LONGEST_RUN_MS));
      Runtime.getRuntime().halt(99);
    }));
    watchdog.setDaemon(true);
    watchdog.start();
  }

  private static ThreadFactory virtualThreads() throws ReflectiveOperationException {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }

  public String option(String name) {
    return options.getOrDefault(name, "");
  }

  public boolean is(String name) {
    return option(name).equals("True");
  }

  public int number(String name, int otherwise) {
    return options.containsKey(name) ? Integer.parseInt(option(name)) : otherwise;
  }

  /** The upstream's address, with a query that tells it how to answer. */
  public String url(String query) {
    return option("url") + "/?" + query;
  }

  /** Null if the upstream is plain HTTP. */
  public SSLContext tls() throws IOException, GeneralSecurityException {
    if (option("certificate").isEmpty()) return null;
    KeyStore trusted = KeyStore.getInstance("JKS");
    trusted.load(null, null);
    try (InputStream pem = new FileInputStream(option("certificate"))) {
      trusted.setCertificateEntry("upstream", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  /** Where checkpoints get the pool's own count of leased, waiting and idle. */
  public void observe(Supplier<int[]> poolStats, Predicate<Throwable> waitTimeouts) {
    stats = poolStats;
    isWaitTimeout = waitTimeouts;
  }

  /** For a program that counts the leases it was granted. */
  public void countLease() {
    leases.incrementAndGet();
  }

  /** Runs a task, and counts how it failed. */
  public void attempt(Task task) {
    try {
      task.run();
    } catch (Exception thrown) {
      (isWaitTimeout.test(thrown) ? timeouts : failures).incrementAndGet();
      if (is("verbose")) thrown.printStackTrace();
    }
  }

  /** Runs a task once on each of so many threads, which start together. */
  public void spawn(int count, Task task) {
    CountDownLatch start = new CountDownLatch(1);
    for (int i = 0; i < count; i++) {
      Thread thread = threadFactory.newThread(() -> attempt(() -> {
        start.await();
        task.run();
      }));
      thread.setDaemon(true);
      if (!option("thread").isEmpty()) thread.setName(option("thread"));
      synchronized (threads) {
        threads.add(thread);
      }
      thread.start();
    }
    start.countDown();
  }

  /** Runs a task over and over on each of so many threads, until join(). */
  public void repeat(int count, long pauseMs, Task task) {
    spawn(count, () -> {
      while (!stopping) {
        attempt(task);
        Thread.sleep(pauseMs);
      }
    });
  }

  public boolean stopping() {
    return stopping;
  }

  public void join() throws InterruptedException {
    stopping = true;
    for (int i = 0;; i++) {
      Thread next;
      synchronized (threads) {
        if (i == threads.size()) break;
        next = threads.get(i);
      }
      next.join();
    }
    stopping = false;
  }

  /** Prints the counts, and again after each "stats" or "gc", until the test sends anything else. */
  public void checkpoint() throws IOException {
    for (String command = "stats"; "stats".equals(command) || "gc".equals(command); command = commands.readLine()) {
      if (command.equals("gc")) System.gc();
      int[] pool = stats.get();
      System.out.printf("{\"leased\": %d, \"waiting\": %d, \"idle\": %d, \"wait_timeouts\": %d, \"failures\": %d, "
              + "\"leases\": %d}%n",
          pool[0], pool[1], pool[2], timeouts.get(), failures.get(), leases.get());
    }
  }
}
