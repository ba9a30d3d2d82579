"""A FastAPI service with asynchronous SQLAlchemy and httpx. Each fault has a twin that follows the advice."""
