"""Selection, classifiers, search, validation and export to a model."""
