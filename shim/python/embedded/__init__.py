"""The Python that the shim carries. It is in no list of the program that it runs in: see boot.py."""
