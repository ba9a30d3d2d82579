package driver;

import org.eclipse.jetty.client.InputStreamResponseListener;

/** Jetty 12 has its listener in another package. */
final class Listener extends InputStreamResponseListener {}
