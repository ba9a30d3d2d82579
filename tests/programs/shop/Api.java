package com.shop;

import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The incidents. Where the advice is to change the code, the twin is under /mended. */
@RestController
public class Api {
  private final Orders orders;
  private final RestClient payments;
  private final JdbcTemplate jdbc;
  private final PlatformTransactionManager transactions;

  Api(Orders orders, RestClient payments, JdbcTemplate jdbc, PlatformTransactionManager transactions) {
    this.orders = orders;
    this.payments = payments;
    this.jdbc = jdbc;
    this.transactions = transactions;
  }

  @GetMapping("/stock")
  int stock() {
    return orders.stock(); // site stock
  }

  /** An HTTP call in a transaction. */
  @GetMapping("/checkout")
  int checkout() {
    return orders.checkout(); // site checkout
  }

  /** The call goes before the transaction. After it, this would be /page. */
  @GetMapping("/mended/checkout")
  int mendedCheckout() {
    payments.get().uri("/charge").retrieve().toBodilessEntity();
    return orders.stock();
  }

  /** The transaction is over, and open-session-in-view keeps its connection to the end of the request. */
  @GetMapping("/page")
  int page() {
    int stock = orders.stock(); // site page
    payments.get().uri("/methods").retrieve().toBodilessEntity(); // busy page
    return stock;
  }

  /** REQUIRES_NEW inside a transaction. */
  @GetMapping("/refund")
  void refund() {
    orders.refund(); // site refund
  }

  @GetMapping("/mended/refund")
  void mendedRefund() {
    orders.refundInOneTransaction();
  }

  @GetMapping("/search")
  long search() {
    return orders.search(); // site search
  }

  @GetMapping("/reserve")
  int reserve() {
    return orders.reserve(); // site reserve
  }

  /** An early return leaves the transaction in the thread's ThreadLocal. */
  @GetMapping("/restock")
  void restock() {
    TransactionStatus transaction = transactions.getTransaction(TransactionDefinition.withDefaults()); // site restock
    if (orders.stock() > 0) return;
    transactions.commit(transaction);
  }

  @GetMapping("/mended/restock")
  void mendedRestock() {
    TransactionStatus transaction = transactions.getTransaction(TransactionDefinition.withDefaults());
    try {
      if (orders.stock() > 0) return;
      transactions.commit(transaction);
    } finally {
      if (!transaction.isCompleted()) transactions.rollback(transaction);
    }
  }

  /** A stream that is never closed. */
  @GetMapping("/export")
  long export() {
    return jdbc.queryForStream("SELECT id FROM product", (row, number) -> row.getLong(1)).count(); // site export
  }

  @GetMapping("/mended/export")
  long mendedExport() {
    try (Stream<Long> ids = jdbc.queryForStream("SELECT id FROM product", (row, number) -> row.getLong(1))) {
      return ids.count();
    }
  }

  @ExceptionHandler
  ResponseEntity<String> failed(Exception thrown) {
    return ResponseEntity.internalServerError().body(NestedExceptionUtils.getMostSpecificCause(thrown).toString());
  }
}
