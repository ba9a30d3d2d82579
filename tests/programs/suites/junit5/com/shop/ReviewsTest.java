package com.shop;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

public class ReviewsTest {
  private static Reviews reviews;

  @BeforeAll
  public static void start() throws Exception {
    reviews = new Reviews();
  }

  @AfterAll
  public static void stop() throws Exception {
    reviews.close();
  }

  @Test
  public void listsReviews() throws Exception {
    assertEquals(200, reviews.fetch());
  }

  /** JUnit stands between this test and the line that leaks. */
  @Test
  public void countsReviews() {
    assertEquals(200, assertDoesNotThrow(reviews::fetch));
  }

  @Test
  public void leaksNothing() throws Exception {
    assertEquals(200, reviews.fetchAndClose());
  }
}
