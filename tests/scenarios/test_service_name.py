"""A JVM service's name outlasts its releases, and is the one that Spring Boot knows it by."""

import pytest

from harness.incidents import in_matrix
from harness.java import HTTPCLIENT4_JAR, Programs

SETTINGS = """
spring:
  application:
    name: ${SHOP_NAME}
---
spring:
  config.activate.on-profile: eu
  application.name: orders-eu
"""


@pytest.mark.parametrize(
    ("boot", "env", "name"),
    [
        ("3.5.0", {"SHOP_NAME": "orders"}, "orders"),
        ("3.5.0", {"SHOP_NAME": "orders", "LEASEWATCH_SERVICE": "chosen"}, "chosen"),
        in_matrix("3.5.0", {"SHOP_NAME": ""}, "com.shop.Named"),
        in_matrix("2.7.18", {"SPRING_PROFILES_ACTIVE": "eu"}, "orders-eu"),
    ],
)
def test_spring_boot_names_the_service_unless_the_user_has(stage, tmp_path, boot, env, name):
    (tmp_path / "application.yml").write_text(SETTINGS)
    stage.programs = Programs(
        ("spring_name",), (f"org.springframework.boot:spring-boot-starter:{boot}", HTTPCLIENT4_JAR), 17
    )
    report = stage.run("Named", env=env | {"SPRING_CONFIG_LOCATION": f"{tmp_path}/"}).finish()
    assert [route["service"] for route in report["routes"]] == [name]
