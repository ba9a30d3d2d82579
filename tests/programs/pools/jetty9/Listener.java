package driver;

import org.eclipse.jetty.client.util.InputStreamResponseListener;

/** Jetty 9 has its listener in another package. */
final class Listener extends InputStreamResponseListener {}
