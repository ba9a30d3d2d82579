"""A lease and its return on each of the other blocking JVM pools, beside that pool's own way to name a leak's line."""

from bench.leases import JMH, added
from harness.databases import H2_DRIVER, Redis
from harness.java import Programs

PROGRAMS = Programs(
    ("bench_leasing", "bench_pools"),
    (
        "org.apache.commons:commons-pool2:2.13.1",
        "org.apache.commons:commons-dbcp2:2.14.0",
        "org.apache.tomcat:tomcat-dbcp:11.0.18",
        "org.apache.tomcat:tomcat-jdbc:11.0.22",
        "redis.clients:jedis:6.0.0",
        "io.lettuce:lettuce-core:7.9.0.RELEASE",
        "com.alibaba:druid:1.2.28",
        "com.mchange:c3p0:0.15.1",
        "io.agroal:agroal-pool:3.2.1",
        H2_DRIVER,
        JMH,
    ),
    release=17,
    processors=True,
)
DETECTORS = {
    "commons-pool2": "logAbandoned",
    "commons-dbcp": "logAbandoned",
    "tomcat-dbcp": "logAbandoned",
    "jedis": "logAbandoned",
    "lettuce": "logAbandoned",
    "druid": "removeAbandoned",
    "tomcat-jdbc": "logAbandoned",
    "c3p0": "debugUnreturnedConnectionStackTraces",
    "agroal": "enhancedLeakReport",
}


def rows(repeats):
    """The goal is the lesser of a tenth of HikariCP's detector and a fifth of the pool's own."""
    hikaricp = added("HikariCP's detector, 20 frames", repeats, {"peer": "detector"}, client="hikaricp")
    yield hikaricp
    with Redis() as redis:
        for client, option in DETECTORS.items():
            case = {"programs": PROGRAMS, "client": client, "port": redis.port}
            own = added(f"{client}'s own {option}", repeats, {"peer": "detector"}, **case)
            yield own
            goal = min(hikaricp.median / 10, own.median / 5)
            yield added(f"leasewatch on {client}", repeats, {"shim": True}, goal, **case)
