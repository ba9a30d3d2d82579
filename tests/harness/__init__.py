"""What the scenario tests share: the real binaries, real JVMs and jars, and a server on loopback."""
