"""psycopg2. Its own pool is not followed."""

from ..adapter import list_when_used, when_imported

when_imported("psycopg2.pool", lambda: list_when_used("psycopg2", "psycopg2.pool:AbstractConnectionPool.__init__"))
