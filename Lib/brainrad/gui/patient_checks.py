"""The offer to overrule a check that refused, for one patient."""

from collections.abc import Callable, Iterable

from slicer.i18n import tr as _

from brainrad.core.checks import CHECKS
from brainrad.gui.widgets import button, column, label


class OverruleOffer:
    """Says what the user vouches for, above the button with which they do."""

    def __init__(self, overrule: Callable[[tuple[str, ...]], object]) -> None:
        self._checks: tuple[str, ...] = ()
        self.claim = label()
        self.button = button(
            _("I have looked: go on with this patient"),
            _("Overrule the check for this patient only. The result and its report say that you did."),
            lambda: overrule(self._checks),
        )
        self.widget = column(self.claim, self.button)
        self.show(())

    def show(self, checks: Iterable[str | None]) -> None:
        self._checks = tuple(dict.fromkeys(check for check in checks if check and check in CHECKS))
        claims = " ".join(CHECKS[check] for check in self._checks)
        self.claim.text = _("Go on only if you can vouch for this: {claims}").format(claims=claims)
        self.widget.visible = bool(self._checks)
