package com.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
public class Product {
  @Id private long id;
  private int stock;

  public int getStock() {
    return stock;
  }
}
