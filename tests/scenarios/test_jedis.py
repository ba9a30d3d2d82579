from harness.java import pool_programs
from harness.pools import Pool, incident_tests, redis


def pool(version, java=None):
    programs = pool_programs("pools/jedis", f"redis.clients:jedis:{version}")
    traits = {"proves_leak": False, "unlimited_wait_setting": "maxWait", "java": java}
    return Pool(f"jedis {version}", programs, redis, "maxTotal", "redis://127.0.0.1:{port}", **traits)


test_incident = incident_tests(pool("8.0.2"), oldest=pool("2.9.0", java=8))
