package leasewatch.clients;

import java.util.Arrays;
import java.util.List;
import leasewatch.pool.CallSite;
import leasewatch.pool.FieldPath;
import leasewatch.weave.Recipe;

/**
 * Carries the stack that built an HTTP call to the subscription that takes its lease. With WebClient it goes from the
 * request's builder to the request, through the copies that filters make, to Reactor Netty's settings for the call, and
 * from those to each subscription's handler.
 */
final class ReactorSites {
  private static final FieldPath CONFIG = new FieldPath("config");

  private ReactorSites() {}

  static List<Recipe> recipes() {
    String spring = "reactive/function/client/";
    return Arrays.asList(Recipe.helper(spring + "DefaultWebClient$DefaultRequestBodyUriSpec")
                             .around("initRequestBuilder()", new Built()),
        Recipe.helper(spring + "DefaultClientRequestBuilder").around("build()", new Copied()),
        Recipe.helper(spring + "ClientRequest").around("from(ClientRequest)", new Copied()),
        Recipe.helper(spring + "ExchangeFunctions$DefaultExchangeFunction").around("exchange(*)", new Exchanging()),
        Recipe.helper("http/client/HttpClientConnect").around("connect()", new Assembled()),
        Recipe.helper("http/client/HttpClientConnect$MonoHttpConnect").around("subscribe(*)", new Subscribing()));
  }

  private static final class Built extends LeasewatchHook {
    @Override
    protected void onReturn(Object state, Object spec, Object builder) {
      CallSite.here().keepWith(builder);
    }
  }

  /** From the receiver to the result, or in a static method from the argument. */
  private static final class Copied extends LeasewatchHook {
    @Override
    protected Object onEnter(Object builder, Object request) {
      return CallSite.of(builder != null ? builder : request);
    }

    @Override
    protected void onReturn(Object site, Object builder, Object copy) {
      if (site != null) ((CallSite) site).keepWith(copy);
    }
  }

  private static final class Exchanging extends HandOver {
    @Override
    Object callOf(Object function, Object request) {
      return request;
    }
  }

  private static final class Subscribing extends HandOver {
    @Override
    Object callOf(Object mono, Object subscriber) throws Exception {
      return CONFIG.get(mono);
    }
  }

  private static final class Assembled extends LeasewatchHook {
    @Override
    protected Object onEnter(Object client) throws Exception {
      HandOver.takeOrHere().keepWith(CONFIG.get(client));
      return null;
    }
  }
}
