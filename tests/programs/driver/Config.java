package driver;

import javax.net.ssl.SSLContext;

/** A client's settings. A limit of 0 is the client's default, and a timeout of 0 is none. */
public final class Config {
  public int perRoute;
  public int total;
  public int leaseTimeoutMs = 20_000;
  public int connectTimeoutMs = 20_000;
  public int readTimeoutMs = 20_000;
  public int validateAfterMs = 2000;
  public boolean evictor;
  /** Of a proxy on loopback, or 0. */
  public int proxyPort;
  public SSLContext tls;

  public Config limits(int newPerRoute, int newTotal) {
    perRoute = newPerRoute;
    total = newTotal;
    return this;
  }

  public Config leaseTimeout(int millis) {
    leaseTimeoutMs = millis;
    return this;
  }

  public Config connectTimeout(int millis) {
    connectTimeoutMs = millis;
    return this;
  }

  public Config readTimeout(int millis) {
    readTimeoutMs = millis;
    return this;
  }

  public Config validateAfter(int millis) {
    validateAfterMs = millis;
    return this;
  }

  public Config withEvictor() {
    evictor = true;
    return this;
  }
}
