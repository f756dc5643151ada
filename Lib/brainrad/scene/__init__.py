"""MRML nodes in, table and plot nodes out. No Qt."""
