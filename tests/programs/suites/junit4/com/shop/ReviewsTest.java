package com.shop;

import static org.junit.Assert.assertEquals;

import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Test;

public class ReviewsTest {
  private static Reviews reviews;

  @BeforeClass
  public static void start() throws Exception {
    reviews = new Reviews();
  }

  @AfterClass
  public static void stop() throws Exception {
    reviews.close();
  }

  @Test
  public void listsReviews() throws Exception {
    assertEquals(200, reviews.fetch());
  }

  /** The timeout gives it a thread of its own. */
  @Test(timeout = 120_000)
  public void countsReviews() throws Exception {
    assertEquals(200, reviews.fetch());
  }

  @Test
  public void leaksNothing() throws Exception {
    assertEquals(200, reviews.fetchAndClose());
  }
}
