# The unit tests link it with the ledgers.
target_sources(agent_core PRIVATE sockets/socket_counts.cpp)
