package com.shop;

import com.aliyun.oss.OSS;
import com.aliyun.oss.OSSClientBuilder;
import com.aliyun.oss.model.OSSObject;
import driver.Stage;
import java.util.concurrent.atomic.AtomicInteger;

/** An OSSObject is never closed. The SDK's 1,024 slots go slowly, and then threads pile up with no exception. */
public final class Thumbnails {
  private static final int SLOTS = 1024;

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    OSS oss = new OSSClientBuilder().build(stage.option("url"), "dummy", "dummy");
    AtomicInteger calls = new AtomicInteger();
    stage.repeat(1, 100, () -> {
      calls.incrementAndGet();
      peek(stage, oss);
    });
    stage.checkpoint();
    stage.join();
    while (calls.getAndIncrement() < SLOTS) peek(stage, oss);
    stage.spawn(20, () -> peek(stage, oss));
    stage.checkpoint();
    if (stage.fixed) stage.join();
  }

  private static void peek(Stage stage, OSS oss) throws Exception {
    OSSObject object = oss.getObject("pictures", "cat.png"); // site
    if (object.getObjectContent().read() < 0 || stage.fixed) object.close();
  }
}
