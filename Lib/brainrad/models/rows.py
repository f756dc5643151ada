"""Goes once its callers use Model.require_inputs."""

from brainrad.models.model import Model

require_inputs = Model.require_inputs
