"""Goes once its callers use Model.out_of_range."""

from brainrad.models.model import Model

outside = Model.out_of_range
