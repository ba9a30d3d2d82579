package com.shop;

import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.client.RestClient;

@Service
public class Orders {
  private final Products products;
  private final Audit audit;
  private final RestClient payments;

  Orders(Products products, Audit audit, RestClient payments) {
    this.products = products;
    this.audit = audit;
    this.payments = payments;
  }

  @Transactional(readOnly = true)
  public int stock() {
    return products.findById(1L).orElseThrow().getStock();
  }

  @Transactional
  public int checkout() {
    Product product = products.findById(1L).orElseThrow();
    payments.get().uri("/charge").retrieve().toBodilessEntity(); // busy checkout
    return product.getStock();
  }

  @Transactional
  public void refund() {
    products.search();
    audit.recordApart(); // busy refund
  }

  @Transactional
  public void refundInOneTransaction() {
    products.search();
    audit.record();
  }

  @Transactional(readOnly = true)
  public long search() {
    return products.search(); // busy search
  }

  @Transactional
  public int reserve() {
    return products.reserve(); // busy reserve
  }
}
