"""One file for each library, named after its top-level module, and run when the import of that ends."""
