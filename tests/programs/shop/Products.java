package com.shop;

import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;

public interface Products extends JpaRepository<Product, Long> {
  /** It takes as long as the table search_cost says. */
  @Query(value = "SELECT count(*) FROM product, pg_sleep((SELECT seconds FROM search_cost))", nativeQuery = true)
  long search();

  @Modifying @Query("UPDATE Product SET stock = stock - 1 WHERE id = 1") int reserve();
}
