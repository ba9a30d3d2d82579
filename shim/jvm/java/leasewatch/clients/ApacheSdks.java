package leasewatch.clients;

import leasewatch.pool.Description;

/** SDKs that build their own Apache client. Their users cannot reach its settings, and have others for them. */
final class ApacheSdks {
  private ApacheSdks() {}

  static Description addTo(Description description) {
    return description.under("software.amazon.awssdk.http.apache")
        .limit("the HTTP client builder's maxConnections")
        .leaseTimeout("the HTTP client builder's connectionAcquisitionTimeout")
        .connectTimeout("the HTTP client builder's connectionTimeout")
        .handshakeTimeout("the HTTP client builder's socketTimeout")
        .readTimeout("the HTTP client builder's socketTimeout")
        .outlivePeer("the HTTP client builder's connectionMaxIdleTime")
        .returnLease("close each ResponseInputStream on every path (try-with-resources)")
        .abort("call abort() on the ResponseInputStream before it is closed, or ask only for the range that you need")
        .under("com.amazonaws.http.")
        .limit("ClientConfiguration's maxConnections")
        .leaseTimeout("ClientConfiguration's connectionTimeout")
        .connectTimeout("ClientConfiguration's connectionTimeout")
        .handshakeTimeout("ClientConfiguration's socketTimeout")
        .readTimeout("ClientConfiguration's socketTimeout")
        .outlivePeer("ClientConfiguration's connectionMaxIdleMillis")
        .returnLease("close each S3Object, or other streamed result, on every path (try-with-resources)")
        .abort("call abort() on the S3ObjectInputStream before it is closed, or ask only for the range that you need")
        .under("com.aliyun.oss.common.comm.")
        .limit("ClientBuilderConfiguration's maxConnections")
        .leaseTimeout("ClientBuilderConfiguration's connectionRequestTimeout")
        .connectTimeout("ClientBuilderConfiguration's connectionTimeout")
        .handshakeTimeout("ClientBuilderConfiguration's socketTimeout")
        .readTimeout("ClientBuilderConfiguration's socketTimeout")
        .outlivePeer("ClientBuilderConfiguration's idleConnectionTime")
        .returnLease("close each OSSObject on every path (try-with-resources)")
        .abort("call forcedClose() on the OSSObject, or ask only for the range that you need")
        .under("org.glassfish.jersey.apache.")
        .matchIdle("with Jersey 2.30 or later, register an ApacheHttpClientBuilderConfigurator that calls "
            + "disableConnectionState(), if all the client's callers may share one identity")
        .everywhere();
  }
}
