package com.shop;

import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Audit {
  private final JdbcTemplate jdbc;

  Audit(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void recordApart() {
    record
    ();
  }

  @Transactional
  public void record() {
    jdbc.update("INSERT INTO audit DEFAULT VALUES");
  }
}
