"""Private: text tables, R files and rpy2 objects in, an AnnData out."""
