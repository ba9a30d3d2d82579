"""The Spring Boot service with JVM flags and an environment of the caller's choice, and nothing watching it."""

from harness.java import jdk
from harness.packaging import boot_jar
from harness.product import Conversation
from harness.shop import BOOT_VERSION, SHOP


class PlainShopJvm(Conversation):
    """Enough of a ShopJvm to start a Shop in."""

    def __init__(self, flags, env):
        super().__init__([jdk() / "bin" / "java", *flags, "-jar", boot_jar(SHOP, "com.shop.Shop", BOOT_VERSION)], env)

    def ask(self, command):
        self.send(command)
        return self.checkpoint()
