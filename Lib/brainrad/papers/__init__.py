"""Each paper's own tables and figures, and what it adds to a model. `catalog` has them by study."""
