package driver;

import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.apache.http.HttpHost;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.protocol.HttpContext;

/** Takes the network out: each socket answers from memory, with the status that the request's path names. */
public final class CannedSockets implements ConnectionSocketFactory {
  private static final byte[] OK = response(200);
  private static final byte[] UNAVAILABLE = response(503);

  public static PoolingHttpClientConnectionManager manager(int perRoute, int total) {
    PoolingHttpClientConnectionManager manager = new PoolingHttpClientConnectionManager(
        RegistryBuilder.<ConnectionSocketFactory>create().register("http", new CannedSockets()).build(), null, null,
        host -> new java.net.InetAddress[] {java.net.InetAddress.getLoopbackAddress()}, -1, TimeUnit.SECONDS);
    manager.setValidateAfterInactivity(-1);
    manager.setDefaultMaxPerRoute(perRoute);
    manager.setMaxTotal(total);
    return manager;
  }

  private static byte[] response(int status) {
    return ("HTTP/1.1 " + status + " X\r\nContent-Length: 2\r\n\r\nok").getBytes(StandardCharsets.US_ASCII);
  }

  @Override
  public Socket createSocket(HttpContext context) {
    return new Canned();
  }

  @Override
  public Socket connectSocket(
      int timeout, Socket socket, HttpHost host, InetSocketAddress to, InetSocketAddress from, HttpContext context) {
    return socket;
  }

  private static final class Canned extends Socket {
    private byte[] next = OK;

    @Override
    public InputStream getInputStream() {
      return new InputStream() {
        @Override
        public int read() {
          throw new UnsupportedOperationException();
        }

        @Override
        public int read(byte[] buffer, int offset, int length) {
          System.arraycopy(next, 0, buffer, offset, next.length);
          return next.length;
        }
      };
    }

    @Override
    public OutputStream getOutputStream() {
      return new OutputStream() {
        @Override
        public void write(int ignored) {
          throw new UnsupportedOperationException();
        }

        @Override
        public void write(byte[] request, int offset, int length) {
          next = request[offset + "GET /".length()] == '5' ? UNAVAILABLE : OK;
        }
      };
    }
  }
}
