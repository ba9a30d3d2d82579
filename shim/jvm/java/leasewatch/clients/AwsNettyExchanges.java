package leasewatch.clients;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeoutException;
import leasewatch.pool.Connects;
import leasewatch.pool.FieldPath;
import leasewatch.pool.Lease;
import leasewatch.pool.Notes;
import leasewatch.pool.Recorder;
import leasewatch.pool.Route;
import leasewatch.pool.Submission;
import leasewatch.weave.Recipe;

/** A request of the AWS SDK's Netty client, from the end of its wait. */
final class AwsNettyExchanges {
  private static final FieldPath CONTEXT = new FieldPath("context");
  private static final FieldPath RESULT = new FieldPath("result");
  private static final FieldPath CAUSE = new FieldPath("cause");
  private static final FieldPath CHANNEL = new FieldPath("pipeline.channel");
  private static final FieldPath PARENT = new FieldPath("this$0.ctx.pipeline.channel");
  private static final FieldPath CLOSING = new FieldPath("closeInitiated");
  private static final FieldPath MESSAGE = new FieldPath("message");
  private static final FieldPath STATUS = new FieldPath("status.code");
  private static final FieldPath BODY = new FieldPath("stream");
  private static final FieldPath BODY_STATE = new FieldPath("state");
  private static final WeakReference<Object> UNANSWERED = new WeakReference<>(null);
  /** By channel: the publisher of the body of its latest response. */
  private static final Notes<WeakReference<Object>> BODIES = new Notes<>();

  private AwsNettyExchanges() {}

  static List<Recipe> recipes(AwsNetty client) {
    String in = "nio/netty/internal/";
    return Arrays.asList(
        Recipe.helper(in + "NettyRequestExecutor").around("makeRequestListener(*)", new Acquired(client)),
        Recipe.helper(in + "utils/BetterFixedChannelPool").around("release(Channel,Promise)", new Returned()),
        Recipe.helper(in + "ResponseHandler")
            .around("channelRead0(ChannelHandlerContext,HttpObject)", new Responded())
            .around("finalizeResponse(*,@ChannelHandlerContext)", new Complete())
            .around("exceptionCaught(*)|channelInactive(*)", new Failed()));
  }

  static Object socketOf(Object channel) throws IllegalAccessException {
    return NettyChannels.socketOf(PARENT.getOrSelf(channel));
  }

  /** A subscriber that asks for nothing may be working through what it has. */
  static int activity(Object channel) throws IllegalAccessException {
    WeakReference<Object> body = BODIES.get(channel);
    if (body == UNANSWERED) return Recorder.READING;
    Enum<?> state = body == null ? null : (Enum<?>) BODY_STATE.get(body.get());
    if (state == null) return Recorder.UNKNOWN;
    if (state.name().equals("NO_SUBSCRIBER")) return Recorder.IDLE;
    return state.name().equals("DEMANDING") ? Recorder.READING : Recorder.UNKNOWN;
  }

  private static final class Acquired extends LeasewatchHook {
    private final AwsNetty client;

    Acquired(AwsNetty client) {
      this.client = client;
    }

    /** A connect is seen only when it has ended. */
    private void connectEnded(Lease lease, Object executor, Throwable failure) throws Exception {
      Object manager = lease.manager();
      if (manager == null) return;
      Route route = client.route(manager, CONTEXT.get(executor));
      Connects.began(route);
      if (failure == null) {
        Connects.succeeded(route);
      } else {
        Connects.failed(route, failure);
      }
    }

    @Override
    protected Object onEnter(Object executor, Object future) throws Exception {
      Lease lease = Submission.take(CONTEXT.get(executor));
      if (lease == null) return null;
      Object result = RESULT.get(future);
      Object failure = CAUSE.get(result);
      if (failure != null) {
        lease.gaveUp(failure instanceof TimeoutException);
        if (failure instanceof IOException) connectEnded(lease, executor, (Throwable) failure);
        return null;
      }
      lease.granted(result, null);
      if (BODIES.get(result) == null && PARENT.get(result) == null) connectEnded(lease, executor, null);
      BODIES.put(result, UNANSWERED);
      lease.sending(Recorder.TIMEOUT_UNKNOWN);
      return null;
    }
  }

  private static final class Responded extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object context, Object response) throws Exception {
      Object channel = CHANNEL.get(context);
      Lease lease = Lease.on(channel);
      int status = STATUS.getInt(MESSAGE.getOrSelf(response), 0);
      if (lease == null || status < 200) return null;
      BODIES.put(channel, new WeakReference<>(BODY.get(response)));
      lease.responded(status);
      return null;
    }
  }

  private static final class Complete extends LeasewatchHook {
    @Override
    protected Object onEnter(Object none, Object context) throws Exception {
      Lease lease = Lease.on(CHANNEL.get(context));
      if (lease != null) lease.blame(Recorder.SERVER_CLOSE);
      return null;
    }
  }

  private static final class Failed extends LeasewatchHook {
    @Override
    protected Object onEnter(Object handler, Object context, Object thrown) throws Exception {
      Lease lease = Lease.on(CHANNEL.get(context));
      if (lease != null) lease.failed(thrown == null ? new ClosedChannelException() : NettyChannels.asInJdk(thrown));
      return null;
    }
  }

  private static final class Returned extends LeasewatchHook {
    @Override
    protected Object onEnter(Object pool, Object channel) throws Exception {
      Lease lease = Lease.on(channel);
      if (PARENT.get(channel) != null) {
        Streams.end(channel);
      } else if (lease != null) {
        lease.release(!Boolean.TRUE.equals(CLOSING.get(channel)), 0);
      }
      return null;
    }
  }
}
