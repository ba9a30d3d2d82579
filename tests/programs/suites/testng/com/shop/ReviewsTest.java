package com.shop;

import static org.testng.Assert.assertEquals;

import org.testng.annotations.AfterClass;
import org.testng.annotations.BeforeClass;
import org.testng.annotations.Test;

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
  @Test(timeOut = 120_000)
  public void countsReviews() throws Exception {
    assertEquals(200, reviews.fetch());
  }

  @Test
  public void leaksNothing() throws Exception {
    assertEquals(200, reviews.fetchAndClose());
  }
}
