"""The folder that training or validating writes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from brainrad.charts.store import load_charts
from brainrad.core.errors import BrainradError
from brainrad.core.files import MANIFEST, OutputFolder, checksum
from brainrad.core.options import ValidateOptions

_FORMAT_1_FILES = ("model.brainrad", "report.html", "metrics.json", "charts.json", "predictions.csv")
RUN_FILES = (*_FORMAT_1_FILES, "supplement.html", "tables.docx")


class RunOutput(OutputFolder):
    """An output folder that also knows a run of format 1, which kept no list of its files."""

    @staticmethod
    def checked(options: ValidateOptions, inputs: Sequence[object]) -> "RunOutput | None":
        """Give the run's folder, if the options name one. One that cannot be written is refused before the work."""
        if options.out is None:
            return None
        output = RunOutput(Path(options.out), options.overwrite, tuple(inputs))
        output.check(RUN_FILES)
        return output

    def earlier_files(self) -> dict[str, str]:
        if not (self.path / MANIFEST).exists() and all((self.path / name).is_file() for name in _FORMAT_1_FILES):
            with suppress(BrainradError):
                keys = {chart.key for chart in load_charts(self.path / "charts.json")}
                exhibits = [*self.path.glob("figures/*.png"), *self.path.glob("figures/*.svg")]
                exhibits += self.path.glob("tables/*.csv")
                files = [
                    *(self.path / name for name in _FORMAT_1_FILES),
                    *(file for file in exhibits if file.stem in keys),
                ]
                return {file.relative_to(self.path).as_posix(): checksum(file) for file in files}
        return super().earlier_files()
