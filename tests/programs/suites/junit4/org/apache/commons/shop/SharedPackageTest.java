package org.apache.commons.shop;

import com.shop.Reviews;
import org.apache.http.HttpResponse;
import org.apache.http.util.EntityUtils;
import org.junit.Test;

/** By its package, this is a library's code. */
public class SharedPackageTest {
  @Test
  public void readsHeaders() throws Exception {
    try (Reviews reviews = new Reviews()) {
      HttpResponse response = reviews.http.execute(reviews.request()); // site
      if (Reviews.MENDED) EntityUtils.consume(response.getEntity());
    }
  }
}
