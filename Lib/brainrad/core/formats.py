"""The versions of stored formats. Models, tables, charts and scenes all open through `StoredFormat`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from brainrad.core.errors import BrainradError

# Takes the JSON contents of one version, and returns those of the next.
Migration = Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True)
class StoredFormat:
    """One kind of stored thing, with the migrations that lead from its first version to today's."""

    # What messages call it, and the key of its contents in the envelope.
    name: str
    error: type[BrainradError]
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def wrap(self, contents: Any) -> dict[str, Any]:
        """Put JSON contents in the envelope."""
        return {"format": f"brainrad-{self.name}", "version": self.version, self.name: contents}

    def unwrap(self, envelope: Any, source: object) -> Any:
        """Take the contents out of an envelope, in today's version. Raises ValueError where it is not ours."""
        if not isinstance(envelope, Mapping):
            raise ValueError("it has no format version")
        if envelope.get("format") == 1:  # Format 1 of charts and scenes did not name its kind.
            return self.migrate(envelope.get(self.name, envelope.get("value")), 1, source)
        if envelope.get("format") != f"brainrad-{self.name}":
            raise ValueError(f"its format is not brainrad-{self.name}")
        return self.migrate(envelope.get(self.name), envelope.get("version"), source)

    def migrate(self, contents: Any, version: Any, source: object) -> Any:
        """Bring contents up to today's version, or refuse those of a newer release."""
        if type(version) is not int or version < 1:
            raise ValueError("it has no format version")
        if version > self.version:
            raise self.error(
                f"{source} has {self.name} format {version}, from a newer release. This one reads up to format "
                f"{self.version}. Update BrainTumorRadiomics to open it."
            )
        try:
            for migration in self.migrations[version - 1 :]:
                contents = migration(contents)
        except (AttributeError, LookupError, TypeError) as error:
            raise ValueError(f"it is not of format {version}: {error}") from error
        return contents
