"""The command's names for the settings that messages mention."""

from brainrad.core.options import all_settings
from brainrad.core.settings import spell_settings


def with_flags(text: str) -> str:
    """Put each setting's flag in place of its keyword."""
    return spell_settings(text, {name: setting.flag for name, setting in all_settings().items()})
