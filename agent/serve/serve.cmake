target_sources(agent_core PRIVATE serve/connection_limiter.cpp)
