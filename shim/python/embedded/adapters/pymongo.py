"""PyMongo, and so Motor. Its pools are not followed."""

from ..adapter import list_when_used

list_when_used("pymongo", "pymongo:MongoClient.__init__", "pymongo:AsyncMongoClient.__init__")
