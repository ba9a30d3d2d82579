package com.shop;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/**
 * An ordinary Spring Boot service. A JVM costs far more to start than the application does, so one JVM starts it anew
 * for each test. The commands are "start ARGUMENTS", "stop", "stats" and "gc", and each is answered with the counts.
 */
@SpringBootApplication
public class Shop {
  @Bean
  RestClient payments(RestClient.Builder builder, @Value("${payments.url}") String url,
      @Value("${payments.connections:0}") int connections) {
    if (connections > 0) {
      PoolingHttpClientConnectionManager pool = new PoolingHttpClientConnectionManager();
      pool.setMaxTotal(connections);
      pool.setDefaultMaxPerRoute(connections);
      builder.requestFactory(
          new HttpComponentsClientHttpRequestFactory(HttpClients.custom().setConnectionManager(pool).build()));
    }
    return builder.baseUrl(url).build();
  }

  public static void main(String[] args) throws IOException {
    PrintStream answers = System.out;
    System.setOut(System.err);
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    ConfigurableApplicationContext application = null;
    for (String command; (command = commands.readLine()) != null;) {
      if (command.startsWith("start ")) {
        application = SpringApplication.run(Shop.class, command.substring("start ".length()).split(" "));
      } else if (command.equals("stop")) {
        application.close();
        application = null;
      } else if (command.equals("gc")) {
        System.gc();
      }
      answers.println(application == null ? "{}" : counts(application));
    }
    System.exit(0);
  }

  private static String counts(ConfigurableApplicationContext application) {
    HikariPoolMXBean pool = application.getBean(HikariDataSource.class).getHikariPoolMXBean();
    return "{\"port\": %s, \"leased\": %d, \"waiting\": %d, \"idle\": %d}".formatted(
        application.getEnvironment().getProperty("local.server.port"), pool.getActiveConnections(),
        pool.getThreadsAwaitingConnection(), pool.getIdleConnections());
  }
}
