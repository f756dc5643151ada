"""Read feature tables and label sheets, give each column its role, and write tables."""
