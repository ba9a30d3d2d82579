package driver;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;

/** A pool of a client that no adapter knows. */
final class Family extends OnCommonsPool<Family.Session> {
  static final class Session {
    private final Socket socket;
    private final BufferedReader answers;
    private boolean broken;

    Session(int port) throws IOException {
      socket = new Socket("127.0.0.1", port);
      answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
    }

    String ask(String command) throws IOException {
      broken = true;
      socket.getOutputStream().write((command + "\r\n").getBytes(StandardCharsets.UTF_8));
      String answer = answers.readLine();
      broken = answer == null;
      return answer;
    }
  }

  private static final class Sessions extends BasePooledObjectFactory<Session> {
    private final int port;

    Sessions(int port) {
      this.port = port;
    }

    @Override
    public Session create() throws IOException {
      return new Session(port);
    }

    @Override
    public PooledObject<Session> wrap(Session session) {
      return new DefaultPooledObject<>(session);
    }

    @Override
    public boolean validateObject(PooledObject<Session> pooled) {
      return !pooled.getObject().broken;
    }

    @Override
    public void destroyObject(PooledObject<Session> pooled) throws IOException {
      pooled.getObject().socket.close();
    }
  }

  Family(Stage stage, int limit, int waitMs) {
    super(stage, new GenericObjectPool<>(new Sessions(stage.number("port", 0))), limit, waitMs);
    pool.setTestOnBorrow(true);
  }

  /** The server has no replica, so WAIT takes all of its time. */
  @Override
  public Lease take() throws Exception {
    Session session = pool.borrowObject();
    return new Held(millis
        -> Pools.unchecked(() -> session.ask(millis == 0 ? "PING" : "WAIT 1 " + millis)),
        () -> pool.returnObject(session));
  }
}
