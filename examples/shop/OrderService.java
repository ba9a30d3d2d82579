package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.impl.client.BasicResponseHandler;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;

/** Has the bug: it calls the payment provider inside a transaction. */
final class OrderService {
  private final HikariDataSource database = new HikariDataSource();
  private final CloseableHttpClient http;
  private final String paymentUrl;

  OrderService(String paymentUrl) throws SQLException {
    this.paymentUrl = paymentUrl;
    RequestConfig timeouts =
        RequestConfig.custom().setConnectionRequestTimeout(500).setConnectTimeout(1000).setSocketTimeout(5000).build();
    http = HttpClients.custom().setMaxConnPerRoute(20).setDefaultRequestConfig(timeouts).build();
    database.setJdbcUrl("jdbc:h2:mem:shop");
    database.setMaximumPoolSize(4);
    database.setConnectionTimeout(1000);
    try (Connection connection = database.getConnection(); Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE orders (paid boolean)");
    }
  }

  void checkout() throws IOException, SQLException {
    try (Connection connection = database.getConnection(); Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.execute("INSERT INTO orders VALUES (true)");
      http.execute(new HttpPost(paymentUrl), new BasicResponseHandler());
      connection.commit();
    }
  }
}
