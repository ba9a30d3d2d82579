"""aiomysql. Its own pool is not followed."""

from ..adapter import list_when_used

list_when_used("aiomysql", "aiomysql.pool:Pool.__init__")
