package com.shop;

import driver.Stage;

final class Depth {
  private Depth() {}

  /** Runs a task under so many more frames. */
  static void descend(int frames, Stage.Task task) throws Exception {
    if (frames > 0) {
      descend(frames - 1, task);
    } else {
      task.run();
    }
  }
}
